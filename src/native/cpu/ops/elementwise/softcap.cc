#include "infini/ops/operators/softcap.h"
#include "native/cpu/ops/elementwise/activate.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

void Softcap(const Context& /*context*/, const SoftcapArgs& args) {
  Activate(activation::Softcap{args.cap}, args.out, args.input);
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
