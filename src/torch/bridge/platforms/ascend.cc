#include <c10/core/StreamGuard.h>
#include <torch_npu/csrc/core/npu/NPUStream.h>

#include "torch/bridge/streams.h"

namespace infini::ops::aten {

namespace {

// Torch's own streams go as they are: it refuses external ones that are null,
// and all of them where each stream has a task queue.
c10_npu::NPUStream Wrap(void* stream, c10::DeviceIndex device) {
  if (stream == nullptr) return c10_npu::getDefaultNPUStream(device);
  const c10_npu::NPUStream current = c10_npu::getCurrentNPUStream(device);
  return current.stream() == stream
             ? current
             : c10_npu::getStreamFromExternal(stream, device);
}

}  // namespace

void RunOnStream(void* stream, c10::DeviceIndex device,
                 c10::function_ref<void()> work) {
  const c10_npu::NPUStream wrapped = Wrap(stream, device);
  const c10::StreamGuard guard(wrapped);
  work();
  wrapped.stream();  // Drains the host's queue of launches into the stream.
}

}  // namespace infini::ops::aten
