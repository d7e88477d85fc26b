#ifndef INFINI_OPS_TORCH_BRIDGE_PLATFORMS_NVIDIA_H_
#define INFINI_OPS_TORCH_BRIDGE_PLATFORMS_NVIDIA_H_

#include <c10/cuda/CUDAStream.h>

namespace infini::ops::aten {

// A null stream is the device's default one, to C10 as to us.
inline c10::Stream ExternalStream(void* stream, c10::DeviceIndex device) {
  return c10::cuda::getStreamFromExternal(static_cast<cudaStream_t>(stream),
                                          device);
}

}  // namespace infini::ops::aten

#endif  // INFINI_OPS_TORCH_BRIDGE_PLATFORMS_NVIDIA_H_
