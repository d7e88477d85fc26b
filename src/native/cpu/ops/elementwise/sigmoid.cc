#include "infini/ops/operators/sigmoid.h"
#include "native/cpu/ops/elementwise/activate.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

void Sigmoid(const Context& /*context*/, const SigmoidArgs& args) {
  Activate(activation::Sigmoid(), args.out, args.input);
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
