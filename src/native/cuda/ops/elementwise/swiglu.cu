#include "infini/ops/operators/swiglu.h"
#include "native/cuda/ops/elementwise/activate.cuh"

namespace infini::ops::cuda {

void Swiglu(const Context& context, const SwigluArgs& args) {
  Activate(context, activation::Gate(), args.out, args.gate, args.input);
}

}  // namespace infini::ops::cuda
