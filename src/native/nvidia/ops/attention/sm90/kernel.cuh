// Flash attention for Hopper. One block stays on each multiprocessor: three of
// its warps schedule tiles and load them through the copy engine, and its other
// warpgroups compute. Prefill is bound by the tensor cores, and decode by
// memory.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_KERNEL_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_KERNEL_CUH_

#include "native/cuda/launch.cuh"
#include "native/nvidia/ops/attention/sm90/consumer.cuh"
#include "native/nvidia/ops/attention/sm90/producer.cuh"

namespace infini::ops::nvidia::sm90 {

template <typename S>
__global__ void __launch_bounds__(S::kThreads, 1)
    AttentionKernel(const __grid_constant__ Attention attention,
                    const __grid_constant__ Plan plan) {
  extern __shared__ __align__(1024) char shared_bytes[];
  auto& shared = *reinterpret_cast<typename S::Shared*>(shared_bytes);
  constexpr int kConsumerWarps = 4 * S::kConsumers;
  const int warp = __shfl_sync(~0U, threadIdx.x / 32,
                               0);  // So that the compiler knows it is uniform.
  if (threadIdx.x == 0) {
    shared.query_ring.Initialize(kConsumerWarps);
    shared.key_ring.Initialize(kConsumerWarps);
    shared.value_ring.Initialize(kConsumerWarps);
    shared.tile_ring.Initialize(kConsumerWarps + 2);
    shared.last_values.Initialize(1);
    ptx::PublishSharedStores();
    ptx::PrefetchMap(plan.q);
    ptx::PrefetchMap(plan.k);
    ptx::PrefetchMap(plan.v);
  }
  if (S::kIsDecode && plan.prefetches && warp == kConsumerWarps) {
    PrefetchFirstKeys<S>(attention, plan);
    cuda::AwaitEarlierKernels();
    __threadfence();  // Drops the indices that it read from the L1 cache.
  }
  __syncthreads();
  cuda::AwaitEarlierKernels();

  if (warp < kConsumerWarps) {
    if constexpr (S::kConsumers == 2) ptx::GrowRegistersTo<224>();
    Consumer<S>(attention, plan, shared, warp / 4).Run();
  } else {
    if constexpr (S::kConsumers == 2) ptx::ShrinkRegistersTo<56>();
    const int role = warp - kConsumerWarps;
    if (role == 0) {
      ProduceTiles<S>(attention, plan, shared);
    } else if (role <= 2) {
      ProduceVectors<S>(attention, plan, role == 2, shared);
    }
  }
}

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_KERNEL_CUH_
