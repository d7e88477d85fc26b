#include "infini/ops/operators/silu_and_mul.h"
#include "native/cuda/ops/elementwise/activate.cuh"
#include "ops/elementwise/gate_sides.h"

namespace infini::ops::cuda {

void SiluAndMul(const Context& context, const SiluAndMulArgs& args) {
  const GateSides sides = GateSides::Of(args.input);
  Activate(context, activation::Gate(), args.out, sides.gate, sides.up);
}

}  // namespace infini::ops::cuda
