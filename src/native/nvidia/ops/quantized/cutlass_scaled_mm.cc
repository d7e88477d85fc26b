#include "native/shared/ops/matmul/cutlass_scaled_mm.h"
#include "core/trace.h"
#include "native/nvidia/ops/quantized/kernels.h"

namespace infini::ops::nvidia {

void CutlassScaledMm(const Context& context, const CutlassScaledMmArgs& args) {
  const ScaledChoice choice = ChooseScaledKernel(GpuOf(context), args);
  const ScaledKernel kernel = choice.kernel;
  TraceKernel(NameOf(kernel));
  switch (kernel) {
    case ScaledKernel::kWidened:
      return shared::CutlassScaledMm(context, args);
    case ScaledKernel::kSquares:
      return MultiplyScaledInSquares(context, args);
    case ScaledKernel::kThin16:
    case ScaledKernel::kThin32:
      return MultiplyScaledThin(context, args, kernel);
    default:
      if constexpr (kHasHopperKernels)
        sm90::MultiplyScaled(context, args, choice);
  }
}

}  // namespace infini::ops::nvidia
