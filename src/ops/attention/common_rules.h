#ifndef INFINI_OPS_OPS_ATTENTION_COMMON_RULES_H_
#define INFINI_OPS_OPS_ATTENTION_COMMON_RULES_H_

// The arguments that the attention operators share: their checks and meaning.

#include <cmath>

#include "ops/attention/attention.h"
#include "ops/attention/cache_rules.h"

namespace infini::ops {
namespace rules {

// A scale or a cap that rounds to 0 is fine: it makes all weights equal.
inline void CheckFiniteInFloat(const char* name, double value) {
  Require(std::isfinite(static_cast<float>(value)), "`", name,
          "` must be finite in float32, got ", value);
}

inline void CheckIndexVector(const char* name, const Tensor& tensor,
                             size_t size) {
  RequireDtype(name, tensor, DataType::kInt32);
  RequireShape(name, tensor, {size});
  RequireContiguous(name, tensor);
}

inline void CheckHeads(const char* name, const Tensor& tensor, size_t rank,
                       DataType dtype) {
  RequireDtype(name, tensor, dtype);
  RequireRank(name, tensor, rank);
  RequireUnitLastStride(name, tensor);
  for (const size_t size : tensor.shape()) {
    Require(size <= kMaxTokens, "`", name,
            "` must have dimensions below 2^30, got shape ", tensor.shape());
  }
}

// In the dtype of the queries, or in the float8 that the call names.
template <typename Args>
void CheckStoredKeys(const Args& args, const char* name, const Tensor& keys,
                     size_t rank) {
  CheckCacheDtype(name, keys, args.q, Float8Named(args.kv_cache_dtype));
  CheckHeads(name, keys, rank, keys.dtype());
}

inline void CheckHeadSizes(const Tensor& q, const char* key_name,
                           const Tensor& k, int largest) {
  Require(InRange(Extent(q, -1) - 1, largest),
          "`q` must have a head size from 1 to ", largest, ", got shape ",
          q.shape());
  Require(k.size(-1) == q.size(-1), "`", key_name,
          "` must have the head size of `q`, ", q.size(-1), ", got shape ",
          k.shape());
  Require(q.size(-3) * q.size(-2) <= kMaxTokens,
          "`q` must have fewer than 2^30 tokens times heads, got shape ",
          q.shape());
}

inline void CheckQueriesAndKeys(const Tensor& q, const char* key_name,
                                const Tensor& k) {
  CheckHeadSizes(q, key_name, k, kMaxHeadSize);
  Require(k.size(-2) > 0 && q.size(-2) % k.size(-2) == 0, "the heads of `",
          key_name, "` must divide the ", q.size(-2), " of `q`, got shape ",
          k.shape());
}

inline void CheckValues(const char* value_name, const Tensor& v,
                        const char* key_name, const Tensor& k) {
  Require(InRange(Extent(v, -1) - 1, Extent(k, -1)), "`", value_name,
          "` must have a head size from 1 to that of `", key_name, "`, ",
          k.size(-1), ", got shape ", v.shape());
  Tensor::Shape value_shape = k.shape();
  value_shape.back() = v.size(-1);
  RequireDtype(value_name, v, k.dtype());
  RequireShape(value_name, v, value_shape);
  RequireUnitLastStride(value_name, v);
}

// `rows` is unset if it may have any number.
inline void CheckBlockTable(const Tensor& table, std::optional<size_t> rows) {
  CheckHeads("block_table", table, 2, DataType::kInt32);
  RequireShape("block_table", table,
               {rows.value_or(table.size(0)), table.size(1)});
}

template <typename Args>
void CheckCommonOptions(const Args& args) {
  RequireUnitLastStride("out", args.out);
  CheckFiniteInFloat("softmax_scale", args.softmax_scale.value_or(1));
  if (const auto& mask = args.tree_mask) {
    RequireDtype("tree_mask", *mask, {DataType::kBool, DataType::kUInt8});
    CheckHeads("tree_mask", *mask, args.q.ndim() - 1, mask->dtype());
    Tensor::Shape shape = LeadingShape(args.q);
    shape.back() = mask->size(-1);
    RequireShape("tree_mask", *mask, shape);
  }
}

// Of the operators that take a batch of equally many queries.
template <typename Args>
void CheckBatchOptions(const Args& args) {
  Require(args.num_splits >= 0, "`num_splits` must not be negative, got ",
          args.num_splits);
  RequireGivenIf("softmax_lse", args.softmax_lse, "return_softmax_lse",
                 args.return_softmax_lse);
}

template <typename Args>
void CheckFlashOptions(const Args& args, size_t batches, size_t kv_heads,
                       std::optional<size_t> table_rows) {
  CheckCommonOptions(args);
  Require(args.window_size.size() == 2,
          "`window_size` must be a pair, left and right, got ",
          args.window_size);
  CheckFiniteInFloat("softcap", args.softcap);
  Require(args.softcap >= 0, "`softcap` must not be negative, got ",
          args.softcap);
  const size_t heads = args.q.size(-2);
  if (const auto& slopes = args.alibi_slopes) {
    RequireDtype("alibi_slopes", *slopes, DataType::kFloat32);
    RequireShape("alibi_slopes", *slopes,
                 slopes->ndim() < 2 ? Tensor::Shape{heads}
                                    : Tensor::Shape{batches, heads});
  }
  if (args.sinks) {
    RequireDtype("sinks", *args.sinks, FloatTypes{});
    RequireShape("sinks", *args.sinks, {heads});
  }
  if (args.block_table) CheckBlockTable(*args.block_table, table_rows);
  if (args.k_scale) CheckCacheScale("k_scale", *args.k_scale, kv_heads);
  if (args.v_scale) CheckCacheScale("v_scale", *args.v_scale, kv_heads);
}

}  // namespace rules

template <typename Args>
Attention::Attention(const Args& args, const Tensor& keys, const Tensor& values,
                     const std::optional<Tensor>& value_scales)
    : Sequences(keys, args.block_table),
      Scoring(args, 1 / std::sqrt(args.q.size(-1))),
      dtype(args.q.dtype()),
      is_batch_invariant(args.batch_invariant),
      heads(static_cast<int>(args.q.size(-2))),
      kv_heads(static_cast<int>(keys.size(-2))),
      head_size(static_cast<int>(args.q.size(-1))),
      value_size(static_cast<int>(values.size(-1))),
      q(args.q),
      k(keys),
      v(values),
      out(args.out) {
  if (const std::optional<DataType> float8 = Float8Named(args.kv_cache_dtype)) {
    cache_dtype = *float8;
    if (args.k_scale) k_scales = HeadScales(*args.k_scale);
    if (value_scales) v_scales = HeadScales(*value_scales);
  }
}

template <typename Args>
void Attention::TakeBatch(const Args& args) {
  batches = static_cast<int>(args.q.size(0));
  max_queries = static_cast<int>(args.q.size(1));
  requested_splits =
      static_cast<int>(Min<int64_t>(args.num_splits, kMaxTokens));
  if (args.softmax_lse) lse = Heads::OfLogSumExps(*args.softmax_lse);
}

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_ATTENTION_COMMON_RULES_H_
