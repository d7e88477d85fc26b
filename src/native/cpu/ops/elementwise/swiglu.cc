#include "infini/ops/operators/swiglu.h"
#include "native/cpu/ops/elementwise/activate.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

void Swiglu(const Context& /*context*/, const SwigluArgs& args) {
  Activate(activation::Gate(), args.out, args.gate, args.input);
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
