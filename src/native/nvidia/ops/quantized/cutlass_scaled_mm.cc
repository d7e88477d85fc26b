#include "native/shared/ops/matmul/cutlass_scaled_mm.h"
#include "core/trace.h"
#include "native/nvidia/ops/quantized/kernels.h"

namespace infini::ops::nvidia {

void CutlassScaledMm(const Context& context, const CutlassScaledMmArgs& args) {
  const ScaledProblem problem(args);
  const ScaledChoice choice = ChooseScaledKernel(GpuOf(context), problem);
  const ScaledKernel kernel = choice.kernel;
  TraceKernel(NameOf(kernel));
  switch (kernel) {
    case ScaledKernel::kWidened:
      return shared::CutlassScaledMm(context, args);
    case ScaledKernel::kSquares:
      return MultiplyScaledInSquares(context, problem);
    case ScaledKernel::kHopperSplit:
      if constexpr (kHasHopperKernels)
        sm90::MultiplyScaled(context, problem, choice.split);
      return;
    case ScaledKernel::kHopperTiles:
      if constexpr (kHasHopperKernels)
        tiles::MultiplyScaled(context, problem, choice.tiles);
      return;
    default:
      MultiplyScaledThin(context, problem, kernel);
  }
}

}  // namespace infini::ops::nvidia
