#include "native/cuda/ops/attention/attend.h"
#include "core/element_types.h"
#include "native/cuda/devices.h"
#include "native/nvidia/ops/attention/sm80/attend.h"
#include "native/nvidia/ops/attention/sm90/plan.h"

namespace infini::ops::cuda {

void Attend(const Context& context, const Attention& attention) {
  VisitTypes(HalfTypes{}, attention, [&](auto type, auto cache) {
#ifdef INFINI_OPS_WITH_SM90A
    if (ArchitectureOf(context) == 90 && nvidia::sm90::Takes(attention))
      return nvidia::sm90::Attend<decltype(type)>(context, attention);
#endif
    nvidia::sm80::Attend<decltype(type), decltype(cache)>(context, attention);
  });
}

}  // namespace infini::ops::cuda
