// Flash attention for Hopper: persistent and warp-specialized, with one block
// on each SM. Producer warps schedule tiles and load them with TMA, and the
// consumer warpgroups run wgmma. Prefill is bound by the tensor cores, and
// decode by memory.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_KERNEL_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_KERNEL_CUH_

#include "native/cuda/launch.cuh"
#include "native/nvidia/ops/attention/sm90/consumer.cuh"
#include "native/nvidia/ops/attention/sm90/producer.cuh"

namespace infini::ops::nvidia::sm90 {

// In prefill, redoing unsound rows has a warp of its own, since it would cost
// the consumers' main loop registers. In decode they have some to spare, and
// the handover would delay the kernel's end.
template <typename S>
__device__ void RedoUnsoundRows(const Attention& attention,
                                typename S::Shared& shared) {
  RingCursor tiles(shared.tile_ring);
  for (uint32_t count = 0;; ++count, tiles.ReleaseAndAdvance()) {
    tiles.AwaitFull();
    const Tile& tile = shared.tiles[tiles.stage()];
    if (tile.rows == 0) return;
    shared.stored[tiles.stage()].Wait(count / S::kTileStages % 2);
    RedoRows<typename S::T>(attention, tile,
                            shared.unsound_rows[tiles.stage()]);
  }
}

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
    shared.tile_ring.Initialize(kConsumerWarps + 3);
    for (ptx::Barrier& stored : shared.stored)
      stored.Initialize(kConsumerWarps);
    for (RowSet& rows : shared.unsound_rows) rows = {};
    for (ptx::Barrier& edge : shared.edge_values) edge.Initialize(1);
    ptx::PublishSharedStores();
    ptx::PrefetchMap(plan.q);
    ptx::PrefetchMap(plan.k);
    ptx::PrefetchMap(plan.v);
  }
  static_assert(S::kRows <= 32 * RowSet::kWords);
  if (S::kIsDecode && plan.prefetches && warp == kConsumerWarps) {
    PrefetchFirstKeys<S>(attention, plan);
    cuda::AwaitEarlierKernels();
    ptx::InvalidateL1();  // The indices that it read may be stale.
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
    } else if (role <= 1 + S::kValueWarps) {
      ProduceVectors<S>(attention, plan, role - 2, shared);
    } else if constexpr (!S::kIsDecode) {
      RedoUnsoundRows<S>(attention, shared);
    }
  }
}

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_KERNEL_CUH_
