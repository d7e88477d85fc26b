// Merging the parts of a tile's rows, four channels to a thread, in an order
// that does not depend on which came last.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SPLIT_MERGE_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SPLIT_MERGE_CUH_

#include "native/cuda/device/pack.cuh"
#include "native/nvidia/ops/attention/split/sharing.h"
#include "native/nvidia/ops/attention/tile.cuh"
#include "native/nvidia/ptx/math.cuh"

namespace infini::ops::nvidia {

using UnsoundSplitRows = UnsoundRows<kMostSplitRows>;

template <typename Element>
struct Part {
  Element* outputs;
  float* log2_total;
};

// A block leaves parts of at most two tiles: the one that it continues, and the
// one that it `begins`.
__device__ inline int PartNumber(const Sharing& sharing, int block, bool begins,
                                 int row) {
  const int blocks = sharing.teams.size * sharing.teams.count;
  return 2 * (row * blocks + block) + begins;
}

template <typename Element>
__device__ Part<Element> PartAt(const Sharing& sharing, int number) {
  return {static_cast<Element*>(sharing.part_outputs) +
              number * sharing.kernel.channels,
          sharing.part_totals + number};
}

template <typename Element>
__device__ Part<Element> OwnPartOf(const Sharing& sharing, const Tile& tile,
                                   int row) {
  return PartAt<Element>(
      sharing,
      PartNumber(sharing, blockIdx.x, blockIdx.x == tile.first_sharer, row));
}

// Four channels of a row, weighed against a base-2 exponent.
struct Quad {
  template <int kCount>
  __device__ void Add(const Quad (&others)[kCount]) {
    const float before = largest;
#pragma unroll
    for (const Quad& other : others) largest = fmaxf(largest, other.largest);
    const float decay = ptx::Exp2(before - Shift(largest));
    weight *= decay;
    sums = {sums.x * decay, sums.y * decay, sums.z * decay, sums.w * decay};
#pragma unroll
    for (const Quad& other : others) AddBelowLargest(other);
  }

  __device__ void AddBelowLargest(const Quad& other) {
    const float share = ptx::Exp2(other.largest - Shift(largest));
    weight += share * other.weight;
    sums = {sums.x + share * other.sums.x, sums.y + share * other.sums.y,
            sums.z + share * other.sums.z, sums.w + share * other.sums.w};
  }

  __device__ RowTotal total() const { return RowTotal::Of(largest, weight); }

  __device__ float4 Times(float factor) const {
    return {sums.x * factor, sums.y * factor, sums.z * factor, sums.w * factor};
  }

  template <typename T>
  __device__ void StoreTimes(float factor, T* to) const {
    const float4 outputs = Times(factor);
    *reinterpret_cast<uint2*>(to) = {ptx::NarrowPair<T>(outputs.x, outputs.y),
                                     ptx::NarrowPair<T>(outputs.z, outputs.w)};
  }

  float4 sums = {};
  float largest = -kInfinity;
  float weight = 0;
};

// Stores it in the output. If the row is not sound, marks that and returns
// true.
template <typename T>
__device__ bool StoreQuad(const Attention& attention, const Tile& tile, int row,
                          int channel, const Quad& quad, float value_scale,
                          UnsoundSplitRows& unsound) {
  const RowTotal total =
      FinishRow(attention, tile.block, row, quad.total(), value_scale);
  if (!tile.IsSound(row, total.log2)) {
    if (channel == 0) unsound.Add(row);
    return true;
  }
  quad.StoreTimes(
      total.factor,
      tile.block.VectorOf<T>(attention, attention.out, row) + channel);
  if (channel == 0) tile.block.StoreLogSumExp(attention, row, total.log2);
  return false;
}

// The threads of a row of these `channels` are 2 to the power of this.
__device__ constexpr int QuadBits(int channels) {
  return channels <= 64 ? 4 : channels <= 128 ? 5 : channels <= 256 ? 6 : 7;
}

// Adds up to `kCount` sharers' parts of a row, from `first` up to `end`.
template <typename Element, int kCount>
__device__ void AddParts(const Sharing& sharing, const Tile& tile, int row,
                         int channel, int first, int end, Quad& quad) {
  using Loaded = cuda::Pack<Element, 4>;
  using Bits = std::conditional_t<sizeof(Loaded) == 8, uint2, uint4>;
  const int stride = 2 * sharing.teams.size;
  const int continued =
      PartNumber(sharing, tile.first_sharer, false, row) + first * stride;
  Bits outputs[kCount] = {};
  Quad parts[kCount];
#pragma unroll
  for (int i = 0; i < kCount; ++i) {
    const Part<Element> part = PartAt<Element>(
        sharing, continued + (i == 0 ? first == 0 : i * stride));
    if (i >= end - first) continue;
    outputs[i] = __ldcg(reinterpret_cast<const Bits*>(part.outputs + channel));
    parts[i].largest = __ldcg(part.log2_total);
  }
#pragma unroll
  for (int i = 0; i < kCount; ++i) {
    const auto loaded = BitCast<Loaded>(outputs[i]);
    parts[i].sums = {loaded[0], loaded[1], loaded[2], loaded[3]};
    parts[i].weight = 1;
  }
  quad.Add(parts);
}

// By whole warps of `threads`, of which this is number `thread`. Returns
// whether it met a row that is not sound.
template <typename T, typename Element>
__device__ bool MergeTile(const Attention& attention, const Sharing& sharing,
                          const Tile& tile, float value_scale, int thread,
                          int threads, UnsoundSplitRows& unsound) {
  constexpr int kMany = 16;
  const int channels = sharing.kernel.channels;
  const int quad_bits = QuadBits(channels);
  const int quads = tile.rows << quad_bits;
  const int sharers = tile.sharers;
  // Threads to spare take a run of the sharers each.
  int lane_bits = 0;
  while (lane_bits < 3 && kMany / 2 << lane_bits < sharers &&
         2 * quads << lane_bits <= threads)
    ++lane_bits;
  const int lane = thread & ((1 << lane_bits) - 1);
  const int run = ((sharers - 1) >> lane_bits) + 1;

  bool marks = false;
#pragma unroll 1
  for (int item = thread >> lane_bits; item < quads;
       item += threads >> lane_bits) {
    const int row = item >> quad_bits;
    const int channel = 4 * (item - (row << quad_bits));
    const bool exists = channel < attention.value_size;
    const int end = exists ? Min((lane + 1) * run, sharers) : 0;
    Quad quad;
#pragma unroll 1
    for (int sharer = lane * run; sharer < end; sharer += kMany) {
      if (run <= kMany / 4) {
        AddParts<Element, kMany / 4>(sharing, tile, row, channel, sharer, end,
                                     quad);
      } else if (run <= kMany / 2) {
        AddParts<Element, kMany / 2>(sharing, tile, row, channel, sharer, end,
                                     quad);
      } else {
        AddParts<Element, kMany>(sharing, tile, row, channel, sharer, end,
                                 quad);
      }
    }
#pragma unroll 1
    for (int bit = 0; bit < lane_bits; ++bit)
      quad.Add({cuda::ShuffleXor(quad, 1 << bit)});
    if (exists && lane == 0) {
      marks |= StoreQuad<T>(attention, tile, row, channel, quad, value_scale,
                            unsound);
    }
  }
  return marks;
}

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SPLIT_MERGE_CUH_
