// On GPUs that have no other, the portable kernel takes every call.

#include "native/cuda/ops/attention/attend.h"
#include "native/cuda/ops/attention/portable/attend.h"

namespace infini::ops::cuda {

void Attend(const Context& context, const Attention& attention,
            WriteSet writes) {
  portable::Attend(context, attention, writes);
}

}  // namespace infini::ops::cuda
