#include "native/cuda/ops/attention/attend.h"
#include "native/cuda/ops/attention/portable/kernel.h"

namespace infini::ops::cuda {

void Attend(const Context& context, const Attention& attention,
            WriteSet writes) {
  portable::Attend(context, attention, writes);
}

}  // namespace infini::ops::cuda
