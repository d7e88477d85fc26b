#include "core/views.h"
#include "infini/ops/operators/silu_and_mul.h"
#include "native/cuda/ops/elementwise/activate.cuh"

namespace infini::ops::cuda {

void SiluAndMul(const Context& context, const SiluAndMulArgs& args) {
  const int64_t width = Extent(args.out, -1);
  Activate(context, activation::Gate(), args.out,
           ops::Narrow(args.input, -1, 0, width),
           ops::Narrow(args.input, -1, width, width));
}

}  // namespace infini::ops::cuda
