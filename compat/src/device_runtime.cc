#include "infini/ops/compat/device_runtime.h"

#include <cstdlib>
#include <cstring>

#include "core/fail.h"

#ifdef INFINI_OPS_WITH_GPU_KERNELS
#include "native/cuda/vendor.h"
#endif

namespace infini::ops::detail {
namespace {

void RequireCpu(Device::Type platform) {
  if (platform == Device::Type::kCpu) return;
  FailUnsupported("this build has no runtime for ",
                  Device::StringFromType(platform));
}

}  // namespace

// Returns after `call`, if `platform` is this build's GPU.
#ifdef INFINI_OPS_WITH_GPU_KERNELS
#define INFINI_OPS_ON_GPU_RETURN(call) \
  if (platform == cuda::kPlatform) return cuda::CheckStatus(call, __func__)
#else
#define INFINI_OPS_ON_GPU_RETURN(call)
#endif

void DeviceMemory::Allocate(Device::Type platform, void** data,
                            std::size_t size) {
  INFINI_OPS_ON_GPU_RETURN(cudaMalloc(data, size));
  RequireCpu(platform);
  *data = std::malloc(size);
  if (*data == nullptr && size > 0) FailBackend("out of host memory");
}

void DeviceMemory::Free(Device::Type platform, void* data) {
  INFINI_OPS_ON_GPU_RETURN(cudaFree(data));
  RequireCpu(platform);
  std::free(data);
}

void DeviceMemory::Copy(Device::Type platform, void* to, const void* from,
                        std::size_t size, [[maybe_unused]] MemcpyKind kind) {
  INFINI_OPS_ON_GPU_RETURN(
      cudaMemcpy(to, from, size, static_cast<cudaMemcpyKind>(kind)));
  RequireCpu(platform);
  std::memcpy(to, from, size);
}

void DeviceMemory::Fill(Device::Type platform, void* data, int byte,
                        std::size_t size) {
  INFINI_OPS_ON_GPU_RETURN(cudaMemsetAsync(data, byte, size, nullptr));
  RequireCpu(platform);
  std::memset(data, byte, size);
}

void DeviceMemory::Synchronize(Device::Type platform) {
  INFINI_OPS_ON_GPU_RETURN(cudaDeviceSynchronize());
  RequireCpu(platform);
}

}  // namespace infini::ops::detail
