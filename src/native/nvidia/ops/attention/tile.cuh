// The unit of work of attention's kernels.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_TILE_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_TILE_CUH_

#include "native/cuda/ops/attention/row_block.cuh"
#include "native/nvidia/ptx/pinned.cuh"

namespace infini::ops::nvidia {

using cuda::RowBlock;
using cuda::Shift;

// Some rows of one sequence and KV head, and the keys that one block takes of
// theirs.
struct Tile {
  // With all the keys that its rows see.
  static __device__ Tile Of(const Attention& attention, const RowBlock& block,
                            int most_rows) {
    const Sequence& sequence = block.sequence;
    const int rows = Min(block.RowCount(attention), most_rows);
    const KeyRange top = block.VisibleKeys(attention, 0);
    const KeyRange bottom = block.VisibleKeys(attention, rows - 1);
    const int blind_queries = Clamp(1 - top.end, 0, rows);
    const int earlier_rows =
        block.first_row - block.QueryOf(attention, 0) * attention.group();
    return {block,
            rows,
            {top.begin, Max(bottom.end, top.begin + 1)},
            {bottom.begin, Min(top.end, attention.FirstTreeKey(sequence))},
            sequence.keys > 0 ? blind_queries * attention.group() - earlier_rows
                              : rows,
            1,
            0};
  }

  // Blind rows count as sound here, since one warp redoes all the rest.
  __device__ bool IsSound(int row, float log2_total) const {
    return cuda::IsSound(log2_total) |
           ((log2_total == -kInfinity) & (row < blind_rows));
  }

  __device__ bool NeedsMask(int first_key, int count) const {
    return first_key < unmasked.begin || first_key + count > unmasked.end;
  }

  // Slots that no query sees may hold NaN, which a weight of 0 would not hide.
  __device__ bool NeedsZeros(const Attention& attention, int first_key,
                             int count) const {
    return first_key < attention.FirstSeenKey(block.sequence) ||
           first_key + count > block.sequence.keys;
  }

  // Finds keys that lie `step` apart, with their loads all in flight at once.
  // Those that the tile is not to load are nowhere.
  template <int kCount>
  __device__ void Locate(const Attention& attention, int first_key, int step,
                         KeyPlace (&places)[kCount]) const {
    const Sequence& sequence = block.sequence;
    const int begin = attention.FirstSeenKey(sequence);
    const int end = Min(keys.end, sequence.keys);
    const int32_t* const pages =
        attention.block_table +
        sequence.cache_row * attention.block_table_stride;
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      const int key = first_key + i * step;
      const int token = sequence.first_key + key;
      const int page = attention.PageOf(token);
      const bool is_loaded = (key >= begin) & (key < end);
      places[i] = {is_loaded ? sequence.cache_row : -1,
                   token - page * attention.page_size};
      if (is_loaded & (attention.block_table != nullptr))
        places[i].outer = pages[page];
    }
  }

  // In the keys or the values, or null.
  template <typename Cache>
  __device__ const Cache* VectorAt(const Attention& attention,
                                   const Heads& heads, KeyPlace place) const {
    return attention.Exists(place)
               ? heads.At<Cache>(place.outer, place.token, block.kv_head)
               : nullptr;
  }

  RowBlock block;
  int rows;           // 0 ends the work.
  KeyRange keys;      // Never empty.
  KeyRange unmasked;  // What every row sees.
  int blind_rows;     // So many of the first rows see no key.
  // Where the keys are split, the blocks that share them.
  int sharers;
  int first_sharer;
};

// What is left of a row's softmax after its last key.
struct RowTotal {
  // Of weights that were relative to `largest`, and have this sum.
  static __device__ RowTotal Of(float largest, float weight) {
    return {Shift(largest) + __log2f(weight),
            weight == 0 ? 0 : __fdividef(1, weight)};
  }

  float log2;    // The base-2 log-sum-exp, or NaN if the row is not sound.
  float factor;  // What turns the sums into outputs.
};

// Adds what counts once however the keys were split: the row's sink, and the
// values' scale.
__device__ inline RowTotal FinishRow(const Attention& attention,
                                     const RowBlock& block, int row,
                                     RowTotal total, float value_scale) {
  total.factor *= value_scale;
  if (!attention.sinks) return total;
  const float sink = attention.sinks[block.HeadOf(attention, row)] * kLog2E;
  const float shift = Shift(fmaxf(total.log2, sink));
  const float keys = exp2f(total.log2 - shift);
  const float all = keys + exp2f(sink - shift);
  return {shift + __log2f(all),
          all == 0 ? 0 : total.factor * __fdividef(keys, all)};
}

// Calls `visitor` with the type of the cache's elements.
template <typename T, typename Visitor>
__device__ void VisitCache(const Attention& attention, Visitor visitor) {
  if (attention.cache_dtype == kDataTypeOf<Float8E4M3>) {
    visitor(Float8E4M3{});
  } else if (attention.cache_dtype == kDataTypeOf<Float8E5M2>) {
    visitor(Float8E5M2{});
  } else {
    visitor(T{});
  }
}

// The rows of a tile that are not sound, a bit for each.
template <int kRows>
struct UnsoundRows {
  __device__ void Add(int row) { atomicOr(&words[row / 32], 1U << row % 32); }

  __device__ bool Has(int row) const {
    return (words[row / 32] >> row % 32 & 1) != 0;
  }

  // One whole warp calls it, and leaves the set empty. All that steers it is
  // `Uniform`, or the compiler would take the caller's loops to diverge too.
  template <typename T, typename Cache, typename Coverage = HeadCoverage>
  __device__ void Redo(const Attention& attention, const Tile& tile) {
    const int lane = threadIdx.x % 32;
    const RowBlock block{
        attention.SequenceAt(ptx::Uniform(tile.block.sequence.batch)),
        ptx::Uniform(tile.block.kv_head), ptx::Uniform(tile.block.first_row)};
#pragma unroll 1
    for (int word = 0; word < kRows / 32; ++word) {
      unsigned rows = ptx::Uniform(lane == 0 ? atomicExch(&words[word], 0) : 0);
#pragma unroll 1
      for (; rows != 0; rows &= rows - 1) {
        const int row = 32 * word + __ffs(rows) - 1;
        RedoRow<T, Cache, Coverage, 32>(
            attention, block.sequence, block.QueryOf(attention, row),
            block.HeadOf(attention, row), lane, [](double sum) {
              return __shfl_sync(~0U, cuda::ReduceLanes(sum, 32, cuda::Plus()),
                                 0);
            });
        __syncwarp();
      }
    }
  }

  unsigned words[kRows / 32];
};

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_TILE_CUH_
