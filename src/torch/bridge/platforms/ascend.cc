#include <c10/core/StreamGuard.h>
#include <torch_npu/csrc/aten/common/from_blob.h>
#include <torch_npu/csrc/core/npu/NPUStream.h>

#include "torch/bridge/storage.h"
#include "torch/bridge/streams.h"

namespace infini::ops::aten {

namespace {

// Torch's own streams go as they are: it refuses external ones that are null,
// and all of them where each stream has a task queue.
c10_npu::NPUStream Wrap(void* stream, c10::DeviceIndex device) {
  if (IsDefaultStream(stream)) return c10_npu::getDefaultNPUStream(device);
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

// torch_npu casts each storage to a class of its own, which records a layout.
// This one is flat, and our tensor is a view of it.
c10::Storage VendorStorageOver(void* data, int64_t count,
                               const c10::TensorOptions& options) {
  return at_npu::native::from_blob(data, {count}, options.device(), options)
      .storage();
}

}  // namespace infini::ops::aten
