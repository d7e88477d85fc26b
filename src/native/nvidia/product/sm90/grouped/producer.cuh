// The grouped skeleton's producers: one thread for TMA, and warps that gather.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_GROUPED_PRODUCER_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_GROUPED_PRODUCER_CUH_

#include "native/cuda/launch.cuh"
#include "native/nvidia/product/sm90/grouped/gather.cuh"
#include "native/nvidia/product/sm90/grouped/task.cuh"
#include "native/nvidia/ptx/barrier.cuh"
#include "native/nvidia/ptx/tma.cuh"

namespace infini::ops::nvidia::sm90 {

template <typename Format, typename Epilogue, int kRoutes>
class GroupedProducer : public GroupedWarp<Format, Epilogue, kRoutes> {
  using Warp = GroupedWarp<Format, Epilogue, kRoutes>;
  using typename Warp::Slices;
  using Warp::cursor_, Warp::queue_, Warp::task_, Warp::stage;
  using Warp::kSliceDepth, Warp::kStripBytes, Warp::kStripDepth, Warp::kStrips;

 public:
  using Warp::Warp;

  static constexpr int kGatherWarps = GroupedShape{kRoutes}.gather_warps();

  __device__ void LoadBoxes() {
    // An earlier call's tiles may have had the same addresses.
    task_.follows_product ? ptx::InvalidateL1() : cuda::AwaitEarlierGrids();
    bool awaits = task_.follows_product;
    this->ForEachTile([&](const GroupedTile& tile, Slices slices) {
      if (ptx::ElectOne()) LoadTile(tile, slices, awaits);
      awaits = false;
      __syncwarp();
      if (!task_.follows_product) MeetOthers();
    });
  }

  __device__ void GatherTokens() {
    cuda::AwaitEarlierGrids();
    this->ForEachTile([&](const GroupedTile& tile, Slices slices) {
      const Gather<kRoutes, kStrips, kGatherWarps> gather(
          task_.input, task_.scheduler.routes, tile,
          threadIdx.x - kConsumers - 32);
#pragma unroll 1
      for (int i = 0; i < slices.count; ++i, cursor_.Advance()) {
        ptx::Barrier& full = cursor_.AwaitEmpty();
        gather.Start(this->TokensOf(stage()), slices.first + i);
        full.ArriveAfterCopies();
      }
      MeetOthers();
    });
    ptx::WaitForCopies();
  }

 private:
  static constexpr int kBoxRoutes = GroupedShape{kRoutes}.box_routes();

  // Then all see the next tile's claim.
  static __device__ void MeetOthers() {
    ptx::SyncDivergedThreads<32 * (1 + kGatherWarps)>(kConsumerBarrier + 1);
  }

  // If it `awaits` the kernel before, the weight's first slices start sooner.
  __device__ void LoadTile(const GroupedTile& tile, Slices slices,
                           bool awaits) {
    const int boxed_routes =
        task_.follows_product ? RoundUp(tile.routes, kBoxRoutes) : 0;
    const int bytes = task_.weight.LoadedBytes(task_.tiling.rows) +
                      boxed_routes * kStrips * kSwizzledBytes;
    const int early = awaits ? Min(task_.tiling.stages, slices.count) : 0;
    if (early == slices.count) queue_.Claim();
#pragma unroll 1
    for (int i = 0; i < early; ++i)
      LoadWeights(tile, slices.first + i, i, bytes);
    if (awaits) cuda::AwaitEarlierGrids();
#pragma unroll 1
    for (int i = 0; i < slices.count; ++i, cursor_.Advance()) {
      if (i + 1 == slices.count && i >= early) queue_.Claim();
      ptx::Barrier& full = cursor_.AwaitEmpty();
      if (i >= early) LoadWeights(tile, slices.first + i, stage(), bytes);
#pragma unroll 1
      for (int route = 0; route < boxed_routes; route += kBoxRoutes) {
#pragma unroll
        for (int strip = 0; strip < kStrips; ++strip) {
          ptx::LoadBox(this->TokensOf(stage()) + strip * kStripBytes +
                           route * kSwizzledBytes,
                       task_.sorted_input,
                       {(slices.first + i) * kSliceDepth + strip * kStripDepth,
                        tile.first + route, 0, 0},
                       full);
        }
      }
    }
  }

  __device__ void LoadWeights(const GroupedTile& tile, int slice, int stage,
                              int stage_bytes) const {
    ptx::Barrier& full = this->ring_.full[stage];
    full.ArriveExpecting(stage_bytes);
    const SliceCorner at{slice * kSliceDepth,
                         task_.epilogue.FirstRowOf(tile.first_output),
                         tile.expert};
    // Read once, the weight should not push the tokens out of the cache.
    tile.has_whole_band ? task_.weight.Load(this->WeightsOf(stage), at, full,
                                            ptx::CachePolicy(true))
                        : task_.weight.Load(this->WeightsOf(stage), at, full);
  }
};

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_GROUPED_PRODUCER_CUH_
