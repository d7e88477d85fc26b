// Launches through the driver, which is quicker than through the runtime.

#include <cuda.h>

#include "native/cuda/vendor.h"

namespace infini::ops::cuda {

void* FindInDriver(const char* name) {
  void* function = nullptr;
#if CUDART_VERSION >= 12050
  const cudaError_t status = cudaGetDriverEntryPointByVersion(
      name, &function, 12000, cudaEnableDefault);
#else
  const cudaError_t status =
      cudaGetDriverEntryPoint(name, &function, cudaEnableDefault);
#endif
  CheckStatus(status, "searching the driver");
  if (function == nullptr) FailBackend("the driver has no ", name);
  return function;
}

LoadedKernel LoadKernel(const void* entry, size_t shared_bytes,
                        int architecture) {
  if (shared_bytes > 0) {
    CheckStatus(
        cudaFuncSetAttribute(entry, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             static_cast<int>(shared_bytes)),
        "reserving shared memory");
  }
  cudaFuncAttributes attributes{};
  CheckStatus(cudaFuncGetAttributes(&attributes, entry), "loading a kernel");
  cudaFunction_t function = nullptr;
  CheckStatus(cudaGetFuncBySymbol(&function, entry), "loading a kernel");
  // One that was compiled for an older architecture does not wait.
  return {entry, function, architecture >= 90 && attributes.ptxVersion >= 90};
}

cudaError_t LaunchGrid(const LoadedKernel& kernel, unsigned blocks,
                       dim3 threads, size_t shared_bytes, cudaStream_t stream,
                       void** arguments) {
  const unsigned attribute_count = kernel.starts_early ? 1 : 0;
  static const auto kLaunch = reinterpret_cast<decltype(&cuLaunchKernelEx)>(
      FindInDriver("cuLaunchKernelEx"));
  CUlaunchAttribute attribute{
      CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION};
  attribute.value.programmaticStreamSerializationAllowed = 1;
  const CUlaunchConfig launch{blocks,
                              1,
                              1,
                              threads.x,
                              threads.y,
                              threads.z,
                              static_cast<unsigned>(shared_bytes),
                              stream,
                              &attribute,
                              attribute_count};
  if (kLaunch(&launch, kernel.function, arguments, nullptr) == CUDA_SUCCESS)
    return cudaSuccess;

  // The runtime is slower, but serves a new thread or another context, and
  // words errors.
  cudaLaunchAttribute early{cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{blocks, threads, shared_bytes,
                                  stream, &early,  attribute_count};
  return cudaLaunchKernelExC(&config, kernel.entry, arguments);
}

}  // namespace infini::ops::cuda
