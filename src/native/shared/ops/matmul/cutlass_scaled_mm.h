#ifndef INFINI_OPS_NATIVE_SHARED_OPS_MATMUL_CUTLASS_SCALED_MM_H_
#define INFINI_OPS_NATIVE_SHARED_OPS_MATMUL_CUTLASS_SCALED_MM_H_

#include "core/context.h"
#include "infini/ops/operators/cutlass_scaled_mm.h"

namespace infini::ops::shared {

// For any device, layout and scales.
void CutlassScaledMm(const Context& context, const CutlassScaledMmArgs& args);

}  // namespace infini::ops::shared

#endif  // INFINI_OPS_NATIVE_SHARED_OPS_MATMUL_CUTLASS_SCALED_MM_H_
