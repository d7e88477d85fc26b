// Attention of few rows, on mma.sync and cp.async, for sm_80 and later. Blocks
// share the keys by stream-K. One takes at most half of a Hopper SM, so that
// the next kernel can start beside it. Bound by memory, and with few keys by
// latency.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_DECODE_KERNEL_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_DECODE_KERNEL_CUH_

#include "native/nvidia/ops/attention/decode/consumer.cuh"
#include "native/nvidia/ops/attention/decode/loader.cuh"

namespace infini::ops::nvidia::decode {

inline constexpr int kThreads = kConsumerThreads + kLoaderThreads;

template <typename S>
__global__ void __launch_bounds__(kThreads, S::kHeadSize > 128 ? 1 : 2)
    GqaKernel(const __grid_constant__ Attention attention,
              const __grid_constant__ Plan plan) {
  extern __shared__ __align__(1024) char shared_bytes[];
  auto& shared = *reinterpret_cast<typename S::Shared*>(shared_bytes);
  const int stage = threadIdx.x;
  if (stage < plan.slices)
    shared.slice_ring.Initialize(stage, kConsumerThreads, kLoaderThreads);
  if (stage < kTileStages)
    shared.tile_ring.Initialize(stage, kConsumerThreads, 1);
  if (stage == 0) shared.unsound = {};
#if __CUDA_ARCH__ >= 900
  if (threadIdx.x < 32) ptx::PublishSharedStores();
  if (threadIdx.x == 32 && plan.maps.box_keys > 0) {
    ptx::PrefetchMap(plan.maps.k);
    ptx::PrefetchMap(plan.maps.v);
  }
#endif

  const int warp = ptx::Uniform(threadIdx.x / 32);
  if (warp >= kConsumers)
    return Loader<S>(attention, plan, shared, warp > kConsumers).Run();
  StartOfBlock().MeetOnce();
  // The next kernel may start once any warp has waited. This one's keys come
  // last.
  if (warp == kConsumers - 1) AwaitData(plan.sharing.pass);
  Consumer<S>(attention, plan, shared, warp).Run();
  AwaitInLastBlock();
}

}  // namespace infini::ops::nvidia::decode

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_DECODE_KERNEL_CUH_
