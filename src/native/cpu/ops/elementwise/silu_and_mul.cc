#include "infini/ops/operators/silu_and_mul.h"
#include "native/cpu/ops/elementwise/activate.h"
#include "ops/elementwise/gate_sides.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

void SiluAndMul(const Context& /*context*/, const SiluAndMulArgs& args) {
  const GateSides sides = GateSides::Of(args.input);
  Activate(activation::Gate(), args.out, sides.gate, sides.up);
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
