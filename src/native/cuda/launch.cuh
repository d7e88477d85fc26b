#ifndef INFINI_OPS_NATIVE_CUDA_LAUNCH_CUH_
#define INFINI_OPS_NATIVE_CUDA_LAUNCH_CUH_

#include <climits>
#include <cstdint>
#include <type_traits>

#include "core/context.h"
#include "core/host_device.h"
#include "native/cuda/devices.h"
#include "native/cuda/last_kernel.h"
#include "native/cuda/vendor.h"

namespace infini::ops::cuda {

struct LaunchConfig {
  LaunchConfig Writing(WriteSet tensors) const {
    return {blocks, threads, shared_bytes, tensors, residency, relays};
  }

  LaunchConfig Relaying(bool does) const {
    return {blocks, threads, shared_bytes, writes, residency, does};
  }

  int64_t blocks;
  dim3 threads;
  size_t shared_bytes = 0;  // Only on NVIDIA may a kernel's launches differ.
  WriteSet writes = {};
  Residency residency = {};
  bool relays = false;  // See `MayRelay`.
};

// About how many blocks can start early, and so gain by prefetching.
inline constexpr unsigned kEarlyBlocks = 1024;

// Every kernel calls this before it reads or writes global memory. Up to here
// it may run beside the kernel before it; from here, the next may start to.
__device__ inline void AwaitEarlierKernels() {
  AwaitEarlierGrids();
  AllowNextGrid();
}

// Calls `read` before that point if all that it reads is settled, or else
// after.
template <typename Read>
__device__ void ReadAroundAwait(bool is_settled, Read read) {
  if (!is_settled) AwaitEarlierKernels();
  read();
  if (is_settled) AwaitEarlierKernels();
}

namespace detail {

// Converts a kernel's arguments to the types of its parameters.
template <typename... Parameters>
auto ArgumentsFor(void (* /*kernel*/)(Parameters...)) {
  return [](auto launch, const Parameters&... arguments) {
    const void* addresses[] = {&arguments...};
    return launch(const_cast<void**>(addresses));
  };
}

}  // namespace detail

template <auto kKernel, typename... Arguments>
void Launch(const Context& context, const LaunchConfig& config,
            const Arguments&... arguments) {
  if (config.blocks == 0) return;
  if (config.blocks > INT_MAX) {
    FailUnsupported("the call needs ", config.blocks,
                    " blocks of threads, more than one launch can have");
  }
  const GridShape grid{static_cast<unsigned>(config.blocks), config.threads,
                       config.shared_bytes, config.residency};
  static PerDevice<LoadedKernel> kernels;
  const LoadedKernel& kernel = kernels.Get(context, [&] {
    return LoadKernel(reinterpret_cast<const void*>(kKernel), grid,
                      ArchitectureOf(context));
  });
  const auto launch = [&](void** addresses) {
    return LaunchGrid(kernel, grid, static_cast<cudaStream_t>(context.stream),
                      addresses);
  };
  CheckStatus(detail::ArgumentsFor(kKernel)(launch, arguments...),
              "launching a kernel");
  if (config.writes[0] == nullptr) return;
  NoteLaunch(context, {config.blocks, config.shared_bytes}, config.writes,
             config.relays);
}

// Calls `visitor` with `value` as a constant. It must be one of `kValues`.
template <int... kValues, typename Visitor>
void VisitConstant(int value, Visitor visitor) {
  (void)((value == kValues &&
          (visitor(std::integral_constant<int, kValues>()), true)) ||
         ...);
}

// A thread for each of `count` items; see `ThreadIndex`.
inline LaunchConfig ThreadsFor(int64_t count) {
  constexpr int kThreads = 256;
  return {CeilDiv(count, kThreads), kThreads};
}

__device__ inline int64_t ThreadIndex() {
  return int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

// A team of threads for each row; see `RowIndex`. A team is a power of two of
// threads along x: part of a warp, or else the whole block.
inline LaunchConfig TeamsFor(int64_t rows, int64_t wanted_threads) {
  unsigned team = 1;
  while (team < wanted_threads && team < 1024) team *= 2;
  const unsigned teams = team <= kWarpSize ? 256 / team : 1;
  return {CeilDiv(rows, teams), {team, teams}};
}

__device__ inline int64_t RowIndex() {
  return int64_t{blockIdx.x} * blockDim.y + threadIdx.y;
}

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_LAUNCH_CUH_
