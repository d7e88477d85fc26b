#ifndef INFINI_OPS_NATIVE_SHARED_OPS_QUANTIZATION_MARLIN_REPACK_H_
#define INFINI_OPS_NATIVE_SHARED_OPS_QUANTIZATION_MARLIN_REPACK_H_

#include "core/context.h"
#include "ops/quantization/stored_weight.h"

namespace infini::ops::shared {

// `codes` are [N, K]. An `order` that is out of range gives codes of 0.
void RepackForMarlin(const Context& context, const Fields& codes,
                     const std::optional<Tensor>& order, bool is_a_8bit,
                     const Tensor& out);

}  // namespace infini::ops::shared

#endif  // INFINI_OPS_NATIVE_SHARED_OPS_QUANTIZATION_MARLIN_REPACK_H_
