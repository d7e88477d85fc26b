#include "infini/ops/operators/softcap.h"
#include "native/cuda/ops/elementwise/activate.cuh"

namespace infini::ops::cuda {

void Softcap(const Context& context, const SoftcapArgs& args) {
  Activate(context, activation::Softcap{args.cap}, args.out, args.input);
}

}  // namespace infini::ops::cuda
