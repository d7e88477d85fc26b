#include <c10/core/StreamGuard.h>
#include <framework/core/MLUStream.h>

#include "torch/bridge/streams.h"

namespace infini::ops::aten {

void RunOnStream(void* stream, c10::DeviceIndex device,
                 c10::function_ref<void()> work) {
  auto* const queue = IsDefaultStream(stream)
                          ? cnrtQueueLegacy
                          : static_cast<cnrtQueue_t>(stream);
  const c10::StreamGuard guard(torch_mlu::getStreamFromExternal(queue, device));
  work();
}

}  // namespace infini::ops::aten
