// Launches through the driver, which is quicker than through the runtime.

#include <cuda.h>

#include "native/cuda/vendor.h"

namespace infini::ops::cuda {

namespace {

// A launch's attributes, in the driver's type or the runtime's, whose ids have
// the same numbers.
template <typename Attribute, auto kValue>
struct Attributes {
  Attributes(const LoadedKernel& kernel, Residency residency) {
    if (residency.is_cooperative) {
      Add(cudaLaunchAttributeCooperative).cooperative = 1;
    } else if (kernel.starts_early) {
      Add(cudaLaunchAttributeProgrammaticStreamSerialization)
          .programmaticStreamSerializationAllowed = 1;
    }
    if (residency.cluster_blocks > 1) {
      Add(cudaLaunchAttributeClusterDimension).clusterDim = {
          residency.cluster_blocks, 1, 1};
    }
  }

  auto& Add(cudaLaunchAttributeID id) {
    items[count].id = static_cast<decltype(Attribute::id)>(id);
    return items[count++].*kValue;
  }

  Attribute items[2] = {};
  unsigned count = 0;
};

// It only lifts a limit: each launch takes what it asks for.
void AllowAllSharedMemory(const void* entry,
                          const cudaFuncAttributes& attributes) {
  constexpr const char* kStep = "reserving shared memory";
  int device = 0;
  int bytes = 0;
  CheckStatus(cudaGetDevice(&device), kStep);
  CheckStatus(cudaDeviceGetAttribute(
                  &bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device),
              kStep);
  bytes -= static_cast<int>(attributes.sharedSizeBytes);
  CheckStatus(cudaFuncSetAttribute(
                  entry, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes),
              kStep);
}

void PreferSharedMemory(const void* entry, int percent) {
  CheckStatus(
      cudaFuncSetAttribute(
          entry, cudaFuncAttributePreferredSharedMemoryCarveout, percent),
      "reserving shared memory");
}

}  // namespace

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

LoadedKernel LoadKernel(const void* entry, const GridShape& grid,
                        int architecture) {
  cudaFuncAttributes attributes{};
  CheckStatus(cudaFuncGetAttributes(&attributes, entry), "loading a kernel");
  if (grid.shared_bytes > 0) AllowAllSharedMemory(entry, attributes);
  const Carveout carveout = grid.residency.carveout;
  if (carveout == Carveout::kSharedMemory)
    PreferSharedMemory(entry, cudaSharedmemCarveoutMaxShared);
  // A quarter is 64 KB. Earlier GPUs have less, and start no kernel early.
  if (carveout == Carveout::kCache && architecture >= 90)
    PreferSharedMemory(entry, 25);
  cudaFunction_t function = nullptr;
  CheckStatus(cudaGetFuncBySymbol(&function, entry), "loading a kernel");
  // One that was compiled for an older architecture does not wait.
  return {entry, function, architecture >= 90 && attributes.ptxVersion >= 90};
}

cudaError_t LaunchGrid(const LoadedKernel& kernel, const GridShape& grid,
                       cudaStream_t stream, void** arguments) {
  static const auto kLaunch = reinterpret_cast<decltype(&cuLaunchKernelEx)>(
      FindInDriver("cuLaunchKernelEx"));
  Attributes<CUlaunchAttribute, &CUlaunchAttribute::value> attributes(
      kernel, grid.residency);
  const CUlaunchConfig launch{grid.blocks,
                              1,
                              1,
                              grid.threads.x,
                              grid.threads.y,
                              grid.threads.z,
                              static_cast<unsigned>(grid.shared_bytes),
                              stream,
                              attributes.items,
                              attributes.count};
  if (kLaunch(&launch, kernel.function, arguments, nullptr) == CUDA_SUCCESS)
    return cudaSuccess;

  // The runtime is slower, but serves a new thread or another context, and
  // words errors.
  Attributes<cudaLaunchAttribute, &cudaLaunchAttribute::val> again(
      kernel, grid.residency);
  const cudaLaunchConfig_t config{grid.blocks, grid.threads, grid.shared_bytes,
                                  stream,      again.items,  again.count};
  return cudaLaunchKernelExC(&config, kernel.entry, arguments);
}

}  // namespace infini::ops::cuda
