#include "infini/ops/operators/rejection_sample.h"

#include "ops/sampling/checks.h"
#include "outputs/rejection_sample.h"

namespace infini::ops::rules {

void CheckSizes(const RejectionSampleArgs& args) {
  RequireRank("bonus_tokens", args.bonus_tokens, 1);
  Require(InRange(args.max_drafts, 1 << 16),
          "`max_drafts` must be from 0 to 65535, got ", args.max_drafts);
}

void Check(const RejectionSampleArgs& args) {
  CheckSizes(args);
  RequireDtype("target_probs", args.target_probs, FloatTypes{});
  CheckVocabulary("target_probs", args.target_probs);
  if (args.draft_probs) {
    RequireDtype("draft_probs", *args.draft_probs, FloatTypes{});
    RequireShape("draft_probs", *args.draft_probs, args.target_probs.shape());
  }
  RequireDtype("draft_tokens", args.draft_tokens, IndexTypes{});
  RequireShape("draft_tokens", args.draft_tokens, {args.target_probs.size(0)});
  RequireDtype("bonus_tokens", args.bonus_tokens, IndexTypes{});
  RequireDtype("cu_num_draft_tokens", args.cu_num_draft_tokens, IndexTypes{});
  RequireShape("cu_num_draft_tokens", args.cu_num_draft_tokens,
               args.bonus_tokens.shape());
  Require(static_cast<bool>(args.seed), "`seed` must be given");
  CheckDraws(args, args.bonus_tokens.size(0));
  RequireDtype("out", args.out, IndexTypes{});
  RequireShape("out", args.out, SpecOfOut(args).shape());
}

}  // namespace infini::ops::rules
