#include "infini/ops/operators/gelu.h"
#include "native/cpu/ops/elementwise/activate.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

void Gelu(const Context& /*context*/, const GeluArgs& args) {
  if (args.approximate == "tanh")
    return Activate(activation::TanhGelu(), args.out, args.input);
  Activate(activation::Gelu(), args.out, args.input);
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
