#include "infini/ops/operators/paged_attention_infinilm.h"

#include "ops/legacy/common_rules.h"

namespace infini::ops::rules {

Outputs Infer(const PagedAttentionInfinilmArgs& args) {
  return {Spec(args.q.shape(), args.q)};
}

void Check(const PagedAttentionInfinilmArgs& args) {
  CheckPagedAttention(args);
  RequireShape("seq_lens", args.seq_lens, {args.q.size(0)});
}

}  // namespace infini::ops::rules
