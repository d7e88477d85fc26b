#ifndef INFINI_OPS_OPS_ATTENTION_ATTENTION_H_
#define INFINI_OPS_OPS_ATTENTION_ATTENTION_H_

// What the attention operators come down to, on every device.

#include <cstdint>

#include "core/element_types.h"
#include "ops/attention/coverage.h"
#include "ops/attention/heads.h"
#include "ops/attention/scoring.h"
#include "ops/attention/sequences.h"

namespace infini::ops {

struct FlashAttnVarlenFuncArgs;
struct FlashAttnWithKvcacheArgs;
struct FlashMlaWithKvcacheArgs;

struct Attention : Sequences, Scoring {
  explicit Attention(const FlashAttnVarlenFuncArgs& args);
  explicit Attention(const FlashAttnWithKvcacheArgs& args);
  explicit Attention(const FlashMlaWithKvcacheArgs& args);

  template <typename T>
  INFINI_OPS_HOST_DEVICE T* RowOf(const Heads& heads, const Sequence& sequence,
                                  int query, int head) const {
    return heads.At<T>(sequence.batch, sequence.first_query + query, head);
  }

  // The query heads that share a KV head.
  INFINI_OPS_HOST_DEVICE int group() const { return group_; }

  INFINI_OPS_HOST_DEVICE int DivideByGroup(int row) const {
    return by_group_.Divide(row);
  }

  bool has_float8_cache() const { return cache_dtype != dtype; }

  // Whether keys and values are made of whole, aligned pieces of these `bytes`.
  bool HasCacheInPiecesOf(int bytes) const {
    return HasPiecesOf(bytes, k, head_size, cache_dtype) &&
           HasPiecesOf(bytes, v, value_size, cache_dtype);
  }

  // The same of queries and outputs.
  bool HasRowsInPiecesOf(int bytes) const {
    return HasPiecesOf(bytes, q, head_size, dtype) &&
           HasPiecesOf(bytes, out, value_size, dtype);
  }

  // The name of a given option that not every kernel has, or null.
  const char* ExtraOption() const {
    if (key_counts) return "seqused_k";
    if (sinks) return "sinks";
    if (tree_keys > 0) return "tree_mask";
    return is_batch_invariant ? "batch_invariant" : nullptr;
  }

  DataType dtype;
  DataType cache_dtype = dtype;
  bool is_batch_invariant;
  bool is_latent = false;  // Each value is the start of its key.
  int heads;
  int kv_heads;
  int head_size;   // Of queries and keys.
  int value_size;  // Of values and outputs, and at most `head_size`.

  Heads q;
  Heads k;
  Heads v;
  Heads out;
  Heads lse;  // Vectors of one float; no data if it is not wanted.

  HeadScales k_scales;
  HeadScales v_scales;
  int requested_splits = 0;

 private:
  template <typename Args>
  Attention(const Args& args, const Tensor& keys, const Tensor& values,
            const std::optional<Tensor>& value_scales);

  static bool HasPiecesOf(int bytes, const Heads& heads, int size,
                          DataType type) {
    const size_t element_size = kDataTypeToSize.at(type);
    const auto elements = static_cast<int>(bytes / element_size);
    return size % elements == 0 && heads.IsAligned(elements, element_size);
  }

  // For a batch of equally many queries over a cache.
  template <typename Args>
  void TakeBatch(const Args& args);

  int group_ = heads / kv_heads;
  Divisor by_group_{static_cast<uint32_t>(Max(group_, 1))};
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
