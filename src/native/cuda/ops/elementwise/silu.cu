#include "infini/ops/operators/silu.h"
#include "native/cuda/ops/elementwise/activate.cuh"

namespace infini::ops::cuda {

void Silu(const Context& context, const SiluArgs& args) {
  Activate(context, activation::Silu(), args.out, args.input);
}

}  // namespace infini::ops::cuda
