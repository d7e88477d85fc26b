#include "infini/ops/operators/swigluoai_and_mul.h"
#include "native/cuda/ops/elementwise/activate.cuh"
#include "ops/elementwise/gate_sides.h"

namespace infini::ops::cuda {

void SwigluoaiAndMul(const Context& context, const SwigluoaiAndMulArgs& args) {
  const GateSides sides = GateSides::Of(args.input, args.interleaved);
  Activate(context, activation::ClampedGate{args.alpha, args.limit}, args.out,
           sides.gate, sides.up);
}

}  // namespace infini::ops::cuda
