#ifndef INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_MULTIPLY_H_
#define INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_MULTIPLY_H_

#include "native/shared/ops/quantization/packed_product.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

// The integer product if it is allowed and suits the weight, or else the exact.
shared::PackedProduct ProductFor(const PackedWeight& weight, bool int8_input);

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_MULTIPLY_H_
