// Merging the crews' results, and then those of the blocks that share the tile.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_DECODE_EPILOGUE_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_DECODE_EPILOGUE_CUH_

#include "native/nvidia/ops/attention/decode/shape.cuh"

namespace infini::ops::nvidia::decode {

inline constexpr int kConsumerBarrier = 1;

__device__ inline bool MeetConsumers(bool any = false) {
  return __any_sync(
      ~0U, ptx::SyncThreadsOr<kConsumerThreads>(kConsumerBarrier, any));
}

// Puts `S::kPartRows` of the warp's rows, from `first_row`, in shared memory.
template <typename S, int kOwn>
__device__ void PublishParts(int first_row, const typename S::Softmax& softmax,
                             typename S::Outputs& outputs,
                             typename S::Shared& shared) {
  const float weight = softmax.WeightOf(kOwn);
  const bool is_sound = HasSoundSums<true>(kOwn, outputs);
  const int row = outputs.RowOf(kOwn) - first_row;
  if (!InRange(row, S::kPartRows)) return;
  auto& part = shared.parts[threadIdx.x / 32 * S::kPartRows + row];
  outputs.ForEachIn(
      kOwn, [&](int i, float sum) { part.sums[S::ChannelOf(i)] = sum; });
  if (threadIdx.x % 4 != 0) return;
  part.largest = is_sound ? softmax.ShiftOf(kOwn) : kNaN;
  part.weight = weight;
}

// Into the output, or into the block's own part. Returns whether the thread met
// a row that is not sound.
template <typename S>
__device__ bool MergeCrews(const Attention& attention, const Sharing& sharing,
                           const Tile& tile, const Crew& crew, int first_row,
                           float value_scale, typename S::Shared& shared) {
  constexpr int kQuads = 1 << QuadBits(S::kHeadSize);
  const int channel = threadIdx.x % kQuads * 4;
  if (channel >= attention.value_size) return false;
  const int crew_parts = S::kPartRows << crew.bits;
  bool marks = false;
#pragma unroll 1
  for (int item = threadIdx.x / kQuads; item < crew_parts;
       item += kConsumerThreads / kQuads) {
    const int row =
        item / S::kPartRows * kWarpRows + first_row + item % S::kPartRows;
    if (row >= tile.rows) break;
    Quad parts[kConsumers];
#pragma unroll
    for (int i = 0; i < kConsumers; ++i) {
      if (i >= crew.count()) continue;
      const auto& part = shared.parts[i * crew_parts + item];
      parts[i] = {*reinterpret_cast<const float4*>(part.sums + channel),
                  part.largest, part.weight};
    }
    Quad quad;
    quad.Add(parts);
    if (tile.sharers == 1) {
      marks |= StoreQuad<typename S::T>(attention, tile, row, channel, quad,
                                        value_scale, shared.unsound);
      continue;
    }
    const RowTotal total = quad.total();
    const Part<float> part = OwnPartOf<float>(sharing, tile, row);
    *reinterpret_cast<float4*>(part.outputs + channel) =
        quad.Times(total.factor);
    if (channel == 0) *part.log2_total = total.log2;
  }
  return marks;
}

// Returns whether any row is not sound.
template <typename S>
__device__ bool StoreTile(const Attention& attention, const Sharing& sharing,
                          const Tile& tile, const Crew& crew, float value_scale,
                          const typename S::Softmax& softmax,
                          typename S::Outputs& outputs,
                          typename S::Shared& shared) {
  bool marks = false;
  const int rows = ptx::Uniform(Min(tile.rows, kWarpRows));
#pragma unroll 1
  for (int first = 0; first < rows; first += S::kPartRows) {
    first < 8 ? PublishParts<S, 0>(first, softmax, outputs, shared)
              : PublishParts<S, 1>(first, softmax, outputs, shared);
    __syncwarp();
    MeetConsumers();
    marks |= MergeCrews<S>(attention, sharing, tile, crew, first, value_scale,
                           shared);
    __syncwarp();
    marks = MeetConsumers(marks);
  }
  if (ptx::Uniform(tile.sharers) == 1 || sharing.counters == nullptr)
    return marks;
  const bool is_last =
      threadIdx.x == 0 &&
      ptx::CountArrival(&sharing.counters[tile.first_sharer], tile.sharers);
  return MeetConsumers(is_last) &&
         MeetConsumers(MergeTile<typename S::T, float>(
             attention, sharing, tile, value_scale, threadIdx.x,
             kConsumerThreads, shared.unsound));
}

}  // namespace infini::ops::nvidia::decode

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_DECODE_EPILOGUE_CUH_
