#include "infini/ops/operators/paged_attention_infinilm.h"

#include "ops/legacy/common_rules.h"

namespace infini::ops::rules {

void Check(const PagedAttentionInfinilmArgs& args) {
  CheckPagedAttention(args);
  RequireShape("seq_lens", args.seq_lens, {args.q.size(0)});
}

}  // namespace infini::ops::rules
