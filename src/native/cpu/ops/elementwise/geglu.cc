#include "infini/ops/operators/geglu.h"
#include "native/cpu/ops/elementwise/activate.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

void Geglu(const Context& /*context*/, const GegluArgs& args) {
  using activation::GatedBy;
  if (args.approximate == "tanh") {
    return Activate(GatedBy<activation::TanhGelu>(), args.out, args.gate,
                    args.input);
  }
  Activate(GatedBy<activation::Gelu>(), args.out, args.gate, args.input);
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
