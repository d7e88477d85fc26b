#ifndef INFINI_OPS_OPS_ATTENTION_SEQUENCES_H_
#define INFINI_OPS_OPS_ATTENTION_SEQUENCES_H_

// Where a batch's queries and keys lie: packed, in rows of a cache, or in
// pages.

#include <cstdint>
#include <optional>

#include "core/divisor.h"
#include "core/host_device.h"
#include "core/views.h"

namespace infini::ops {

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

struct Sequences {
  // `keys` is [tokens, heads, size], or has rows or pages of those.
  Sequences(const Tensor& keys, const std::optional<Tensor>& table)
      : outers(keys.ndim() == 4 ? static_cast<int>(keys.size(0)) : kMaxTokens),
        capacity(static_cast<int>(keys.size(-3))) {
    if (!table) return;
    block_table = table->data<int32_t>();
    block_table_stride = table->stride(0);
    page_size = Max(capacity, 1);
    by_page_size = Divisor(page_size);
    capacity = static_cast<int>(
        Min<int64_t>(Extent(*table, 1) * capacity, kMaxTokens));
  }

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
      if (key_counts) {
        if (key_offsets) sequence.first_key = key_offsets[batch];
        end = int64_t{sequence.first_key} + key_counts[batch];
      } else {
        sequence.first_key = block_table ? 0 : key_offsets[batch];
        end = int64_t{key_offsets[batch + 1]} -
              (block_table ? key_offsets[batch] : 0);
      }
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

  // 0 without a block table.
  INFINI_OPS_HOST_DEVICE int PageOf(int token) const {
    return by_page_size.Divide(token);
  }

  // With a block table, `outer` is whatever it holds: see `Exists`.
  INFINI_OPS_HOST_DEVICE KeyPlace PlaceOf(const Sequence& sequence,
                                          int key) const {
    const int token = sequence.first_key + key;
    if (!block_table) return {sequence.cache_row, token};
    const int page = PageOf(token);
    return {block_table[sequence.cache_row * block_table_stride + page],
            token - page * page_size};
  }

  INFINI_OPS_HOST_DEVICE bool Exists(KeyPlace place) const {
    return static_cast<unsigned>(place.outer) < static_cast<unsigned>(outers);
  }

  int batches = 0;
  int max_queries = 0;
  int max_keys = 0;  // A hint.
  int outers;        // Bounds `KeyPlace::outer`.
  int capacity;      // Bounds a sequence's tokens, padding included.

  const int32_t* block_table = nullptr;
  int64_t block_table_stride = 0;
  int page_size = 1;
  Divisor by_page_size;

  // For packed sequences.
  const int32_t* query_offsets = nullptr;
  const int32_t* key_offsets = nullptr;  // Null if counted keys are paged.
  const int32_t* key_counts = nullptr;
  int total_queries = 0;

  // For a batch over a cache.
  const int32_t* cache_lengths = nullptr;
  const int32_t* cache_rows = nullptr;
  const int32_t* left_pads = nullptr;
  int cache_length = 0;
  int cache_row_count = 0;
  int appended = 0;
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_ATTENTION_SEQUENCES_H_
