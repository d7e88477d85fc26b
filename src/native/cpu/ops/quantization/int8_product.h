#ifndef INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_INT8_PRODUCT_H_
#define INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_INT8_PRODUCT_H_

#include "core/context.h"
#include "infini/ops/operators/linear.h"
#include "ops/quantization/packed_weight.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

// Whether the codes are integers, in groups of whole blocks of inputs, with no
// scale for the row.
bool SuitsInt8Input(const PackedWeight& weight);

// A `shared::PackedProduct` that rounds its input to int8.
void MultiplyInt8(const Context& context, const PackedWeight& weight,
                  const LinearArgs& args);

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_INT8_PRODUCT_H_
