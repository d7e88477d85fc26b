// For NVIDIA, and for MetaX and Iluvatar, whose torches keep C10's CUDA names.

#include <c10/core/StreamGuard.h>
#include <c10/cuda/CUDAStream.h>

#include "torch/bridge/streams.h"

namespace infini::ops::aten {

void RunOnStream(void* stream, c10::DeviceIndex device,
                 c10::function_ref<void()> work) {
  const c10::StreamGuard guard(c10::cuda::getStreamFromExternal(
      IsDefaultStream(stream) ? nullptr : static_cast<cudaStream_t>(stream),
      device));
  work();
}

}  // namespace infini::ops::aten
