#ifndef INFINI_OPS_OPS_ATTENTION_COMMON_RULES_H_
#define INFINI_OPS_OPS_ATTENTION_COMMON_RULES_H_

// The arguments that both attention operators have: their checks and meaning.

#include <cmath>

#include "ops/attention/attention.h"
#include "ops/checks.h"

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

inline void CheckQueriesAndKeys(const Tensor& q, const char* key_name,
                                const Tensor& k) {
  Require(q.size(-1) >= 1 && q.size(-1) <= kMaxHeadSize,
          "`q` must have a head size from 1 to ", kMaxHeadSize, ", got shape ",
          q.shape());
  Require(k.size(-1) == q.size(-1), "`", key_name,
          "` must have the head size of `q`, ", q.size(-1), ", got shape ",
          k.shape());
  Require(k.size(-2) > 0 && q.size(-2) % k.size(-2) == 0, "the heads of `",
          key_name, "` must divide the ", q.size(-2), " of `q`, got shape ",
          k.shape());
  Require(q.size(-3) * q.size(-2) <= kMaxTokens,
          "`q` must have fewer than 2^30 tokens times heads, got shape ",
          q.shape());
}

// `table_rows` is unset if the block table may have any number of rows.
template <typename Args>
void CheckAttentionOptions(const Args& args, size_t batches,
                           std::optional<size_t> table_rows) {
  RequireUnitLastStride("out", args.out);
  Require(args.window_size.size() == 2,
          "`window_size` must be a pair, left and right, got ",
          args.window_size);
  CheckFiniteInFloat("softcap", args.softcap);
  Require(args.softcap >= 0, "`softcap` must not be negative, got ",
          args.softcap);
  CheckFiniteInFloat("softmax_scale", args.softmax_scale.value_or(1));
  if (const auto& slopes = args.alibi_slopes) {
    const size_t heads = args.q.size(-2);
    RequireDtype("alibi_slopes", *slopes, DataType::kFloat32);
    RequireShape("alibi_slopes", *slopes,
                 slopes->ndim() < 2 ? Tensor::Shape{heads}
                                    : Tensor::Shape{batches, heads});
  }
  if (const auto& table = args.block_table) {
    CheckHeads("block_table", *table, 2, DataType::kInt32);
    RequireShape("block_table", *table,
                 {table_rows.value_or(table->size(0)), table->size(1)});
  }
}

}  // namespace rules

template <typename Args>
Attention::Attention(const Args& args, const Tensor& keys, const Tensor& values)
    : Sequences(keys, args.block_table),
      Scoring(args, 1 / std::sqrt(args.q.size(-1))),
      dtype(args.q.dtype()),
      heads(static_cast<int>(args.q.size(-2))),
      kv_heads(static_cast<int>(keys.size(-2))),
      head_size(static_cast<int>(args.q.size(-1))),
      value_size(static_cast<int>(values.size(-1))),
      q(args.q),
      k(keys),
      v(values),
      out(args.out) {}

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_ATTENTION_COMMON_RULES_H_
