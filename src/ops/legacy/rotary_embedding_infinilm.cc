#include "infini/ops/operators/rotary_embedding_infinilm.h"

#include "ops/legacy/common_rules.h"

namespace infini::ops::rules {

void Check(const RotaryEmbeddingInfinilmArgs& args) {
  const Tensor& input = args.input;
  RequireDtype("input", input, FloatTypes{});
  RequireRank("input", input, 3, 4);
  Require(
      input.size(-1) % 2 == 0 && input.size(-2) * input.size(-1) <= kMaxTokens,
      "`input` must have an even head size, and fewer than 2^30 channels a "
      "token, got shape ",
      input.shape());
  RequireLike("out", args.out, input);
  RequireUnitLastStride("out", args.out);
  RequireDtype("pos_ids", args.pos_ids, AnySignIndexTypes{});
  RequireBroadcastsTo("pos_ids", args.pos_ids, LeadingShape(input, 2));
  RequireDtype("sin_table", args.sin_table, FloatTypes{});
  RequireRank("sin_table", args.sin_table, 2);
  RequireShape("sin_table", args.sin_table,
               {args.sin_table.size(0), input.size(-1) / 2});
  RequireLike("cos_table", args.cos_table, args.sin_table);
}

}  // namespace infini::ops::rules
