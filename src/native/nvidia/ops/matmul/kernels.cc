#include "native/nvidia/ops/matmul/kernels.h"

#include "core/trace.h"

namespace infini::ops::nvidia {

bool TryMultiply(const Context& context, const LinearProblem& problem) {
  const auto [kernel, plan] = ChooseProduct(GpuOf(context), problem);
  if (kernel == ProductKernel::kCublasLt) return false;
  TraceKernel(NameOf(kernel));
  if (kernel != ProductKernel::kHopperSplit) {
    MultiplyThin(context, problem, kernel);
  } else if constexpr (kHasHopperKernels) {
    sm90::Multiply(context, problem, plan);
  }
  return true;
}

}  // namespace infini::ops::nvidia
