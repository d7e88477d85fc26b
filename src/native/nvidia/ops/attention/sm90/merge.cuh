// Split-K: tiles whose keys several blocks share. Each stores its part, and
// whichever finishes last merges them all, in an order that does not depend on
// which.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_MERGE_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_MERGE_CUH_

#include "native/nvidia/ops/attention/sm90/shape.cuh"

namespace infini::ops::nvidia::sm90 {

// For each row, the normalized output and then its base-2 log-sum-exp. A block
// has at most two: of the tile that it begins, and of the one that it
// continues.
template <typename S>
struct Partials {
  static constexpr int kRowStride = S::kHeadSize + 4;

  static size_t FloatsFor(int blocks, int rows) {
    return size_t{2} * blocks * rows * kRowStride;
  }

  __device__ float* RowOf(int block, int row) const {
    const int part = 2 * block + (block == tile.first_sharer ? 1 : 0);
    return plan.partials + (row * 2 * gridDim.x + part) * kRowStride;
  }

  const Plan& plan;
  const Tile& tile;
};

// Like `StoreRows`, it marks the unsound rows.
template <typename S>
__device__ bool MergeParts(const Attention& attention,
                           const Partials<S>& partials, RowSet& unsound) {
  using T = typename S::T;
  constexpr int kQuads = S::kHeadSize / 4;
  constexpr int kAtOnce = S::kHeadSize > 128 ? 8 : 16;
  const Tile& tile = partials.tile;
  bool marks = false;
  for (int item = threadIdx.x; item < tile.rows * kQuads;
       item += ptx::kWarpgroupSize) {
    const int row = item / kQuads;
    const int channel = item % kQuads * 4;
    float largest = -kInfinity;
    float total = 0;
    float4 sum{};
    for (int first = 0; first < tile.sharers; first += kAtOnce) {
      float logs[kAtOnce];
      float4 parts[kAtOnce];
      const float before = largest;
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i) {
        const int sharer = Min(first + i, tile.sharers - 1);
        const float* const part = partials.RowOf(
            tile.first_sharer + sharer * partials.plan.team_size, row);
        parts[i] = __ldcg(reinterpret_cast<const float4*>(part + channel));
        logs[i] = __ldcg(part + S::kHeadSize);
      }
#pragma unroll
      for (const float log : logs) largest = fmaxf(largest, log);
      const float decay = ptx::Exp2(before - Shift(largest));
      total *= decay;
      sum = {sum.x * decay, sum.y * decay, sum.z * decay, sum.w * decay};
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i) {
        const float weight =
            first + i < tile.sharers ? ptx::Exp2(logs[i] - Shift(largest)) : 0;
        total += weight;
        sum = {sum.x + weight * parts[i].x, sum.y + weight * parts[i].y,
               sum.z + weight * parts[i].z, sum.w + weight * parts[i].w};
      }
    }
    const float log2_total = Shift(largest) + __log2f(total);
    const bool is_sound = tile.IsSound(row, log2_total);
    marks |= !is_sound;
    if (channel == 0 && !is_sound) unsound.Add(row);
    if (channel == 0 && is_sound)
      tile.block.StoreLogSumExp(attention, row, log2_total);
    if (!is_sound || channel >= attention.value_size) continue;
    const float factor = total == 0 ? 0 : __fdividef(1, total);
    *reinterpret_cast<uint2*>(
        tile.block.VectorOf<T>(attention, attention.out, row) + channel) = {
        ptx::NarrowPair<T>(sum.x * factor, sum.y * factor),
        ptx::NarrowPair<T>(sum.z * factor, sum.w * factor)};
  }
  return marks;
}

template <typename S>
__device__ bool StoreSharedRows(const Attention& attention, const Plan& plan,
                                const Tile& tile,
                                const typename S::Softmax& softmax,
                                typename S::Outputs& outputs, RowSet& unsound) {
  constexpr int kBarrier = 1;
  const Partials<S> partials{plan, tile};
#pragma unroll
  for (int own = 0; own < 2; ++own) {
    if (!__any_sync(~0U, S::RowOf(own) < tile.rows)) break;
    const float log2_total = softmax.Normalize(own, outputs);
    if (S::RowOf(own) >= tile.rows) continue;
    float* const part = partials.RowOf(blockIdx.x, S::RowOf(own));
    if (threadIdx.x % 4 == 0) part[S::kHeadSize] = log2_total;
#pragma unroll
    for (int i = 0; i < outputs.kOwnColumns; i += 2) {
      *reinterpret_cast<float2*>(part + outputs.FirstColumn() +
                                 outputs.ColumnStep(i)) = {
          outputs.At(own, i), outputs.At(own, i + 1)};
    }
  }
  ptx::SyncThreads<ptx::kWarpgroupSize>(kBarrier);
  const bool is_last =
      threadIdx.x == 0 &&
      ptx::CountArrival(&plan.counters[tile.first_sharer], tile.sharers);
  return ptx::SyncThreadsOr<ptx::kWarpgroupSize>(kBarrier, is_last) &&
         MergeParts(attention, partials, unsound);
}

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_MERGE_CUH_
