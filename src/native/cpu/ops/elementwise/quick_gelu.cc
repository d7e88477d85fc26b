#include "infini/ops/operators/quick_gelu.h"
#include "native/cpu/ops/elementwise/activate.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

void QuickGelu(const Context& /*context*/, const QuickGeluArgs& args) {
  Activate(activation::QuickGelu(), args.out, args.input);
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
