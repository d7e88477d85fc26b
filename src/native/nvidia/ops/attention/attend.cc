#include "native/cuda/ops/attention/attend.h"
#include "core/element_types.h"
#include "core/trace.h"
#include "native/cuda/ops/attention/portable/attend.h"
#include "native/nvidia/ops/attention/choice.h"
#include "native/nvidia/ops/attention/sm80/attend.h"
#include "native/nvidia/ops/attention/sm90/plan.h"

namespace infini::ops::cuda {

void Attend(const Context& context, const Attention& attention,
            WriteSet writes) {
  const auto kernel =
      nvidia::ChooseAttentionKernel(nvidia::GpuOf(context), attention);
  TraceKernel(NameOf(kernel));
  if (kernel.family == nvidia::AttentionFamily::kPortable)
    return portable::Attend(context, attention, writes);
  VisitTypes(HalfTypes{}, attention, [&](auto type, auto cache) {
    using T = decltype(type);
    if constexpr (nvidia::kHasHopperKernels) {
      if (kernel.family == nvidia::AttentionFamily::kHopper)
        return nvidia::sm90::Attend<T>(context, attention, kernel.is_decode,
                                       writes);
    }
    nvidia::sm80::Attend<T, decltype(cache)>(context, attention,
                                             kernel.is_decode, writes);
  });
}

}  // namespace infini::ops::cuda
