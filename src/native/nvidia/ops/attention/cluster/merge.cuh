// A warp's merging of one row: the parts of its block's warps, then those of
// the cluster's blocks, and then those of the team's clusters.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_CLUSTER_MERGE_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_CLUSTER_MERGE_CUH_

#include "native/nvidia/ops/attention/cluster/attend.h"
#include "native/nvidia/ops/attention/split/merge.cuh"
#include "native/nvidia/ptx/barrier.cuh"

namespace infini::ops::nvidia::cluster {

// A row's result over some of its keys.
template <int kChannels>
struct RowPart {
  static constexpr int kQuads = kChannels / 4;

  float4 sums[kQuads];
  float4 total;  // What its weights are relative to, and their sum.
};

// In their order, so the bits do not depend on which came last.
template <int kMost, typename Part>
__device__ Quad Merged(const Part* parts, int count = kMost) {
  float2 totals[kMost];
  float4 sums[kMost];
  Quad quad;
#pragma unroll
  for (int i = 0; i < kMost; ++i) {
    totals[i] = i < count ? reinterpret_cast<const float2&>(parts[i].total)
                          : float2{-kInfinity, 0};
    sums[i] = i < count ? parts[i].sums[threadIdx.x % Part::kQuads] : float4{};
    quad.largest = fmaxf(quad.largest, totals[i].x);
  }
#pragma unroll
  for (int i = 0; i < kMost; ++i)
    quad.AddBelowLargest({sums[i], totals[i].x, totals[i].y});
  return quad;
}

// A cluster's blocks own the rows in turn, and are sent every block's part of
// theirs.
template <typename Part>
class Inbox {
 public:
  // By one thread, before any block sends.
  __device__ void Open(int rows, int rank, int blocks) {
    full_.Initialize(1);
    ptx::PublishSharedStores();
    full_.ArriveExpecting(((rows - rank + blocks - 1) & -blocks) *
                          sizeof(Part));
  }

  // Returns whether this block owns the row, and so has all of it in `quad`.
  __device__ bool Merge(Quad& quad, int row, int rank, int blocks) {
    const int owner = row & (blocks - 1);
    const Part* const parts = &parts_[row - owner];
    const int lane = threadIdx.x % 32;
    if (lane < Part::kQuads)
      full_.Send(owner, quad.sums, &parts[rank].sums[lane]);
    if (lane == 0)
      full_.Send(owner, {quad.largest, quad.weight}, &parts[rank].total);
    if (rank != owner) return false;
    full_.Wait(0);
    quad = Merged<kMostBlocks>(parts, blocks);
    return true;
  }

 private:
  static_assert(kMostBlocks <= kRows);

  Part parts_[kRows];
  ptx::Barrier full_;
};

// Through global memory. Returns whether this is the last of the `clusters`,
// and so has all of the row in `quad`.
template <typename Part>
__device__ bool MergeClusters(Quad& quad, Part* parts, unsigned* counter,
                              int cluster, int clusters) {
  const int lane = threadIdx.x % 32;
  if (lane < Part::kQuads) parts[cluster].sums[lane] = quad.sums;
  if (lane == 0) parts[cluster].total = {quad.largest, quad.weight};
  __syncwarp();
  if (!__any_sync(~0U, lane == 0 && ptx::CountArrival(counter, clusters)))
    return false;
  __syncwarp();
  quad = Merged<kMostClusters>(parts, clusters);
  return true;
}

// `out` is the lane's quad of the output, or null.
template <typename T>
__device__ void StoreRow(const Attention& attention, const Tile& tile, int row,
                         const Quad& quad, T* out) {
  const RowTotal total = FinishRow(attention, tile.block, row, quad.total(), 1);
  const float magnitude = fabsf(quad.sums.x) + fabsf(quad.sums.y) +
                          fabsf(quad.sums.z) + fabsf(quad.sums.w);
  const bool is_sound = __all_sync(
      ~0U, tile.IsSound(row, total.log2) & (magnitude < kLargestSoundSum));
  if (__builtin_expect(!is_sound, false))
    return tile.block.Redo<T, T>(attention, row);
  if (out != nullptr) quad.StoreTimes(total.factor, out);
  if (threadIdx.x % 32 == 0)
    tile.block.StoreLogSumExp(attention, row, total.log2);
}

}  // namespace infini::ops::nvidia::cluster

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_CLUSTER_MERGE_CUH_
