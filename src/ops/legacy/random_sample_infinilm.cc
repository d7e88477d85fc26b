#include "infini/ops/operators/random_sample_infinilm.h"

#include "ops/legacy/common_rules.h"

namespace infini::ops::rules {

void Check(const RandomSampleInfinilmArgs& args) {
  RequireDtype("logits", args.logits, FloatAndDoubleTypes{});
  RequireRank("logits", args.logits, 1);
  Require(InRange(Numel(args.logits) - 1, kMaxTokens),
          "`logits` must have from 1 to 2^30 - 1 elements, got shape ",
          args.logits.shape());
  Require(0 <= args.random_val && args.random_val <= 1,
          "`random_val` must be from 0 to 1, got ", args.random_val);
  Require(args.topp >= 0, "`topp` must be 0 or more, got ", args.topp);
  Require(args.temperature >= 0, "`temperature` must be 0 or more, got ",
          args.temperature);
  RequireDtype("out", args.out, AnySignIndexTypes{});
  Require(args.out.numel() == 1, "`out` must have one element, got shape ",
          args.out.shape());
}

}  // namespace infini::ops::rules
