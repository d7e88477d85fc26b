#include "infini/ops/operators/paged_attention_prefill_infinilm.h"

#include "ops/legacy/common_rules.h"

namespace infini::ops::rules {

void Check(const PagedAttentionPrefillInfinilmArgs& args) {
  CheckPagedAttention(args);
  CheckLegacyIndices("cum_seq_lens_q", args.cum_seq_lens_q,
                     {args.seq_lens.size(0) + 1});
}

}  // namespace infini::ops::rules
