// Prefill for Hopper: persistent and warp-specialized, with one block on each
// SM. Producer warps schedule tiles and load them, and the consumer warpgroups
// run wgmma. Bound by the tensor cores, and with small heads by the
// exponentials.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_KERNEL_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_KERNEL_CUH_

#include "native/nvidia/ops/attention/sm90/consumer.cuh"
#include "native/nvidia/ops/attention/sm90/producer.cuh"

namespace infini::ops::nvidia::sm90 {

template <typename S>
__device__ void InitializeBarriers(typename S::Shared& shared) {
  constexpr int kConsumerWarps = 4 * S::kConsumers;
  constexpr int kLoadingWarps = S::kIsGeneral ? 2 * kGatheringWarps : 2;
  constexpr int kWriters = S::kIsGeneral ? 32 * kGatheringWarps : 1;
  const int stage = threadIdx.x;
  if (stage < S::kQueryStages)
    shared.query_ring.Initialize(stage, kConsumerWarps, 1);
  if (stage < S::kKeyStages) {
    shared.key_ring.Initialize(stage, kConsumerWarps, kWriters);
    shared.value_ring.Initialize(stage, kConsumerWarps, kWriters);
  }
  if (stage < S::kTileStages) {
    shared.tile_ring.Initialize(stage,
                                32 * (kConsumerWarps + kLoadingWarps + 1), 1);
    shared.stored[stage].Initialize(32 * kConsumerWarps);
    shared.unsound_rows[stage] = {};
  }
  if (stage == 0) shared.edge_values.Initialize(1);
  ptx::PublishSharedStores();
}

template <typename S>
__global__ void __launch_bounds__(S::kThreads, 1)
    AttentionKernel(const __grid_constant__ Attention attention,
                    const __grid_constant__ Plan plan) {
  extern __shared__ __align__(1024) char shared_bytes[];
  auto& shared = *reinterpret_cast<typename S::Shared*>(shared_bytes);
  const int warp = ptx::Uniform(threadIdx.x / 32);
  if (warp == 0) InitializeBarriers<S>(shared);
  if (threadIdx.x == 32) {
    ptx::PrefetchMap(plan.q);
    if (plan.cache.box_keys > 0) {
      ptx::PrefetchMap(plan.cache.k);
      ptx::PrefetchMap(plan.cache.v);
    }
  }
  const int role = warp - 4 * S::kConsumers;
  if (role < 0) {
    StartOfBlock().MeetOnce();
    ptx::GrowRegistersTo<S::kConsumerRegisters>();
    AwaitData(plan.pass);
    Consumer<S>(attention, plan, shared, warp / 4).Run();
    return;
  }
  ptx::ShrinkRegistersTo<S::kProducerRegisters>();
  if (role > 0) StartOfBlock().MeetOnce();
  AwaitIndices(plan.pass);
  if (role == 0) {
    ProduceTiles<S>(attention, plan, shared);
  } else if (role == 1) {
    AwaitData(plan.pass);
    RedoUnsoundRows<S>(attention, shared);
  } else if constexpr (S::kIsGeneral) {
    if (role >= 4) GatherVectors<S>(attention, plan, role >= 6, shared);
  } else if (role == 2) {
    LoadVectors<S>(attention, plan, false, shared.keys, shared);
  } else {
    LoadVectors<S>(attention, plan, true, shared.values, shared);
  }
}

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_KERNEL_CUH_
