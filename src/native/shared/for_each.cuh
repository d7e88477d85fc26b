#ifndef INFINI_OPS_NATIVE_SHARED_FOR_EACH_CUH_
#define INFINI_OPS_NATIVE_SHARED_FOR_EACH_CUH_

// Kernels that are written once for the CPU and the GPU, as a task that does
// one item. They suit work that is light, or seldom on a model's critical path.

#include "core/context.h"
#include "core/host_device.h"

#ifdef INFINI_OPS_WITH_CPU
#include "native/cpu/parallel.h"
#endif
#ifdef INFINI_OPS_GPU_COMPILER
#include "native/cuda/device/reduce.cuh"
#include "native/cuda/launch.cuh"
#endif

namespace infini::ops::shared {

// The workers that share a row: a warp on a GPU, and one thread on the CPU.
namespace team {

#ifdef INFINI_OPS_ON_GPU
inline constexpr int kSize = cuda::kWarpSize;
#else
inline constexpr int kSize = 1;
#endif

INFINI_OPS_HOST_DEVICE int Lane() {
#ifdef INFINI_OPS_ON_GPU
  return threadIdx.x;
#else
  return 0;
#endif
}

// All must call these, and all get the result.

template <typename T>
INFINI_OPS_HOST_DEVICE T Sum(T value) {
#ifdef INFINI_OPS_ON_GPU
  value = cuda::ReduceLanes(value, kSize, cuda::Plus());
#endif
  return value;
}

template <typename T>
INFINI_OPS_HOST_DEVICE T Largest(T value) {
#ifdef INFINI_OPS_ON_GPU
  value = cuda::LargestOfWarp(value);
#endif
  return value;
}

}  // namespace team

namespace detail {

#ifdef INFINI_OPS_GPU_COMPILER
template <bool kInTeams, typename Task>
__global__ void TaskKernel(const Task task, int64_t count) {
  cuda::AwaitEarlierKernels();
  const int64_t item = kInTeams ? cuda::RowIndex() : cuda::ThreadIndex();
  if (item < count) task(item);
}
#endif

template <bool kInTeams, typename Task>
void RunTask([[maybe_unused]] const Context& context, int64_t count,
             [[maybe_unused]] int64_t work, const Task& task) {
#ifdef INFINI_OPS_GPU_COMPILER
  if (context.device.type() != Device::Type::kCpu) {
    return cuda::Launch<TaskKernel<kInTeams, Task>>(
        context,
        kInTeams ? cuda::TeamsFor(count, cuda::kWarpSize)
                 : cuda::ThreadsFor(count),
        task, count);
  }
#endif
#ifdef INFINI_OPS_WITH_CPU
  cpu::ParallelForEach(count, work, task);
#endif
}

}  // namespace detail

// Calls `task(item)`, which touches about `work` elements, once for each item.
template <typename Task>
void ForEachItem(const Context& context, int64_t count, const Task& task,
                 int64_t work = 4) {
  detail::RunTask<false>(context, count, work, task);
}

// Calls `task(row)` on every worker of a team, for each row of `width`.
template <typename Task>
void ForEachRow(const Context& context, int64_t count, int64_t width,
                const Task& task) {
  detail::RunTask<true>(context, count, 4 * width, task);
}

}  // namespace infini::ops::shared

#endif  // INFINI_OPS_NATIVE_SHARED_FOR_EACH_CUH_
