#ifndef INFINI_OPS_OPS_LEGACY_COMMON_RULES_H_
#define INFINI_OPS_OPS_LEGACY_COMMON_RULES_H_

#include "ops/attention/common_rules.h"

namespace infini::ops::rules {

inline void CheckLegacyIndices(const char* name, const Tensor& tensor,
                               Span<Tensor::Size> shape) {
  RequireDtype(name, tensor, AnySignIndexTypes{});
  RequireShape(name, tensor, shape);
}

// What both paged attention operators have.
template <typename Args>
void CheckPagedAttention(const Args& args) {
  RequireDtype("q", args.q, FloatTypes{});
  CheckHeads("q", args.q, 3, args.q.dtype());
  CheckHeads("k_cache", args.k_cache, 4, args.q.dtype());
  CheckQueriesAndKeys(args.q, "k_cache", SwapDims(args.k_cache, 1, 2));
  RequireLike("v_cache", args.v_cache, args.k_cache);
  RequireUnitLastStride("v_cache", args.v_cache);
  RequireLike("out", args.out, args.q);
  RequireUnitLastStride("out", args.out);
  RequireRank("block_tables", args.block_tables, 2);
  RequireDtype("block_tables", args.block_tables, AnySignIndexTypes{});
  CheckLegacyIndices("seq_lens", args.seq_lens, {args.block_tables.size(0)});
  RequireFinite("scale", args.scale);
  if (args.alibi_slopes) {
    RequireLike("alibi_slopes", *args.alibi_slopes,
                Spec({args.q.size(1)}, DataType::kFloat32, args.q));
  }
}

}  // namespace infini::ops::rules

#endif  // INFINI_OPS_OPS_LEGACY_COMMON_RULES_H_
