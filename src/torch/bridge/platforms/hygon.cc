#include <c10/core/StreamGuard.h>
#include <c10/hip/HIPStream.h>

#include "torch/bridge/streams.h"

namespace infini::ops::aten {

void RunOnStream(void* stream, c10::DeviceIndex device,
                 c10::function_ref<void()> work) {
  const c10::Stream hip = !IsDefaultStream(stream)
                              ? c10::hip::getStreamFromExternal(
                                    static_cast<hipStream_t>(stream), device)
                              : c10::hip::getDefaultHIPStream(device);
  // Its tensors, and so its guards, go by CUDA's device type.
  const c10::StreamGuard guard(
      c10::Stream(c10::Stream::UNSAFE, {c10::kCUDA, device}, hip.id()));
  work();
}

}  // namespace infini::ops::aten
