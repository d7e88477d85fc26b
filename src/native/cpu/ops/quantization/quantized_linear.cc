#include "native/cpu/ops/quantization/multiply.h"
#include "native/shared/ops/quantization/in_steps.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

void QuantizedLinear(const Context& context, const QuantizedLinearArgs& args) {
  shared::QuantizedLinearInSteps(
      context, args, ProductFor(PackedWeight(args), args.int8_input));
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
