#include "native/nvidia/ops/attention/attend.h"
#include "core/element_types.h"
#include "native/nvidia/ops/attention/sm80/attend.h"

namespace infini::ops::nvidia {

void Attend(const Context& context, const Attention& attention) {
  VisitType(HalfTypes{}, attention.dtype, [&](auto type) {
    sm80::Attend<decltype(type)>(context, attention);
  });
}

}  // namespace infini::ops::nvidia
