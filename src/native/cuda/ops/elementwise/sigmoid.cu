#include "infini/ops/operators/sigmoid.h"
#include "native/cuda/ops/elementwise/activate.cuh"

namespace infini::ops::cuda {

void Sigmoid(const Context& context, const SigmoidArgs& args) {
  Activate(context, activation::Sigmoid(), args.out, args.input);
}

}  // namespace infini::ops::cuda
