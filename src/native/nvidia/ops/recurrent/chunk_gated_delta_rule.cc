#include "core/trace.h"
#include "native/cuda/ops/recurrent/delta_rule.h"
#include "native/nvidia/ops/recurrent/choice.h"
#include "native/nvidia/ops/recurrent/chunked/run.h"

namespace infini::ops::nvidia {

void ChunkGatedDeltaRule(const Context& context,
                         const ChunkGatedDeltaRuleArgs& args) {
  const DeltaKernel kernel = ChooseDeltaKernel(GpuOf(context), args);
  TraceKernel(NameOf(kernel));
  if constexpr (kHasHopperKernels) {
    if (kernel == DeltaKernel::kChunked) return chunked::Run(context, args);
  }
  cuda::RunDeltaRecurrence(context, args);
}

}  // namespace infini::ops::nvidia
