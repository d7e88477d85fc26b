#include "infini/ops/operators/silu.h"
#include "native/cpu/ops/elementwise/activate.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

void Silu(const Context& /*context*/, const SiluArgs& args) {
  Activate(activation::Silu(), args.out, args.input);
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
