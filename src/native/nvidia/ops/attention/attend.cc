#include "native/nvidia/ops/attention/attend.h"
#include "core/element_types.h"
#include "native/cuda/devices.h"
#include "native/nvidia/ops/attention/sm80/attend.h"
#include "native/nvidia/ops/attention/sm90/plan.h"

namespace infini::ops::nvidia {

void Attend(const Context& context, const Attention& attention) {
  VisitType(HalfTypes{}, attention.dtype, [&](auto type) {
#ifdef INFINI_OPS_WITH_SM90A
    if (cuda::ArchitectureOf(context) == 90 && sm90::Takes(attention))
      return sm90::Attend<decltype(type)>(context, attention);
#endif
    sm80::Attend<decltype(type)>(context, attention);
  });
}

}  // namespace infini::ops::nvidia
