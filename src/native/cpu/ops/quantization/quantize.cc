#include "infini/ops/operators/quantize.h"

#include "native/cpu/ops/quantization/quantize_rows.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

void Quantize(const Context& /*context*/, const QuantizeArgs& args) {
  QuantizeRows(Quantizer(args), args.input);
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
