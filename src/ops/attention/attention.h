#ifndef INFINI_OPS_OPS_ATTENTION_ATTENTION_H_
#define INFINI_OPS_OPS_ATTENTION_ATTENTION_H_

// What both attention operators come down to, on every device.

#include <cstdint>

#include "core/element_types.h"
#include "ops/attention/heads.h"

namespace infini::ops {

struct FlashAttnVarlenFuncArgs;
struct FlashAttnWithKvcacheArgs;

inline constexpr int kMaxHeadSize = 256;

// No sequence is longer, so sums of two positions fit an int. As a window, it
// is unbounded.
inline constexpr int kMaxTokens = (1 << 30) - 1;

// Keys from `begin` up to `end`.
struct KeyRange {
  int begin;
  int end;
};

// One sequence's place in the tensors, cut to fit them whatever the index
// tensors hold.
struct Sequence {
  // Masks align at the bottom right: the last query sits at the last key.
  INFINI_OPS_HOST_DEVICE int PositionOf(int query) const {
    return query + keys - queries;
  }

  int batch;
  int first_query;
  int queries;
  int cache_row;  // Of the caches, or of the block table.
  int first_key;
  int keys;
};

// Where a key and its value lie: an outer index and a token of `Heads`.
struct KeyPlace {
  int outer;
  int token;
};

struct Attention {
  explicit Attention(const FlashAttnVarlenFuncArgs& args);
  explicit Attention(const FlashAttnWithKvcacheArgs& args);

  // Tokens in the cache before any are appended.
  INFINI_OPS_HOST_DEVICE int CachedTokens(int batch) const {
    return cache_lengths ? cache_lengths[batch] : cache_length;
  }

  INFINI_OPS_HOST_DEVICE Sequence SequenceAt(int batch) const {
    Sequence sequence{batch, 0, max_queries, batch, 0, 0};
    int64_t end = 0;
    if (query_offsets) {
      sequence.first_query = Clamp(query_offsets[batch], 0, total_queries);
      sequence.queries =
          Clamp(query_offsets[batch + 1], sequence.first_query, total_queries) -
          sequence.first_query;
      sequence.first_key = block_table ? 0 : key_offsets[batch];
      end = int64_t{key_offsets[batch + 1]} -
            (block_table ? key_offsets[batch] : 0);
    } else {
      if (cache_rows) sequence.cache_row = cache_rows[batch];
      if (left_pads) sequence.first_key = left_pads[batch];
      end = int64_t{CachedTokens(batch)} + appended;
      if (!InRange(sequence.cache_row, cache_row_count)) end = 0;
    }
    sequence.first_key = Clamp(sequence.first_key, 0, capacity);
    sequence.keys =
        static_cast<int>(Clamp<int64_t>(end, sequence.first_key, capacity)) -
        sequence.first_key;
    return sequence;
  }

  // With a block table, `outer` is whatever it holds: see `Exists`.
  INFINI_OPS_HOST_DEVICE KeyPlace PlaceOf(const Sequence& sequence,
                                          int key) const {
    const int token = sequence.first_key + key;
    if (!block_table) return {sequence.cache_row, token};
    const int page = page_shift >= 0 ? token >> page_shift : token / page_size;
    return {block_table[sequence.cache_row * block_table_stride + page],
            token - page * page_size};
  }

  INFINI_OPS_HOST_DEVICE bool Exists(KeyPlace place) const {
    return static_cast<unsigned>(place.outer) < static_cast<unsigned>(outers);
  }

  // The keys that a query's window holds. It may be empty, with `end < begin`.
  INFINI_OPS_HOST_DEVICE KeyRange VisibleKeys(const Sequence& sequence,
                                              int query) const {
    const int position = sequence.PositionOf(query);
    return {Max(position - window_left, 0),
            Min(position + window_right + 1, sequence.keys)};
  }

  template <typename T>
  INFINI_OPS_HOST_DEVICE T* RowOf(const Heads& heads, const Sequence& sequence,
                                  int query, int head) const {
    return heads.At<T>(sequence.batch, sequence.first_query + query, head);
  }

  INFINI_OPS_HOST_DEVICE float SlopeOf(int batch, int head) const {
    return slopes ? slopes[batch * slope_strides[0] + head * slope_strides[1]]
                  : 0;
  }

  // The query heads that share a KV head.
  INFINI_OPS_HOST_DEVICE int group() const { return group_; }

  bool has_float8_cache() const { return cache_dtype != dtype; }

  DataType dtype;
  DataType cache_dtype = dtype;
  int batches;
  int heads;
  int kv_heads;
  int head_size;
  int max_queries;
  int max_keys;  // A hint.

  Heads q;
  Heads k;
  Heads v;
  Heads out;
  Heads lse;     // Vectors of one float; no data if it is not wanted.
  int outers;    // Bounds `KeyPlace::outer`.
  int capacity;  // Bounds a sequence's tokens, padding included.

  float scale;
  float softcap;
  int window_left;
  int window_right;
  const float* slopes = nullptr;
  int64_t slope_strides[2] = {};

  const int32_t* block_table = nullptr;
  int64_t block_table_stride = 0;
  int page_size = 1;
  int page_shift = -1;  // Its logarithm, if it is a power of two.

  // For packed sequences.
  const int32_t* query_offsets = nullptr;
  const int32_t* key_offsets = nullptr;
  int total_queries = 0;

  // For a batch over a cache.
  const int32_t* cache_lengths = nullptr;
  const int32_t* cache_rows = nullptr;
  const int32_t* left_pads = nullptr;
  int cache_length = 0;
  int cache_row_count = 0;
  int appended = 0;
  int requested_splits = 0;
  HeadScales k_scales;
  HeadScales v_scales;

 private:
  template <typename Args>
  Attention(const Args& args, const Tensor& keys, const Tensor& values);

  int group_ = heads / kv_heads;
};

// Calls `visitor(T{}, Cache{})` with the types of the queries and the caches.
template <typename List, typename Visitor>
void VisitTypes(List list, const Attention& attention, Visitor visitor) {
  VisitType(list, attention.dtype, [&](auto type) {
    VisitType(TypeList<decltype(type), Float8E4M3, Float8E5M2>{},
              attention.cache_dtype, [&](auto cache) { visitor(type, cache); });
  });
}

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_ATTENTION_ATTENTION_H_
