#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_SM90_H_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_SM90_H_

#include "core/context.h"
#include "infini/ops/operators/cutlass_scaled_mm.h"

namespace infini::ops::nvidia::sm90 {

// For factors in 16-byte runs along the depth. Returns false, having done
// nothing, for what the kernel does not take.
bool TryScaledProduct(const Context& context, const CutlassScaledMmArgs& args);

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_SM90_H_
