#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_THIN_H_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_THIN_H_

#include "core/context.h"
#include "infini/ops/operators/cutlass_scaled_mm.h"

namespace infini::ops::nvidia {

// For factors in 16-byte runs along the depth. Returns false, having done
// nothing, where large tiles serve better.
bool TryThinScaledProduct(const Context& context,
                          const CutlassScaledMmArgs& args);

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_THIN_H_
