#include "infini/ops/operators/gelu.h"
#include "native/cuda/ops/elementwise/activate.cuh"

namespace infini::ops::cuda {

void Gelu(const Context& context, const GeluArgs& args) {
  if (args.approximate == "tanh")
    return Activate(context, activation::TanhGelu(), args.out, args.input);
  Activate(context, activation::Gelu(), args.out, args.input);
}

}  // namespace infini::ops::cuda
