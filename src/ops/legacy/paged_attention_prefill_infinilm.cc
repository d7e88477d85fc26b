#include "infini/ops/operators/paged_attention_prefill_infinilm.h"

#include "ops/legacy/common_rules.h"

namespace infini::ops::rules {

Outputs Infer(const PagedAttentionPrefillInfinilmArgs& args) {
  return {Spec(args.q.shape(), args.q)};
}

void Check(const PagedAttentionPrefillInfinilmArgs& args) {
  CheckPagedAttention(args);
  CheckLegacyIndices("cum_seq_lens_q", args.cum_seq_lens_q,
                     {args.seq_lens.size(0) + 1});
}

}  // namespace infini::ops::rules
