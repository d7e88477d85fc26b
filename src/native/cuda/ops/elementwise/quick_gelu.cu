#include "infini/ops/operators/quick_gelu.h"
#include "native/cuda/ops/elementwise/activate.cuh"

namespace infini::ops::cuda {

void QuickGelu(const Context& context, const QuickGeluArgs& args) {
  Activate(context, activation::QuickGelu(), args.out, args.input);
}

}  // namespace infini::ops::cuda
