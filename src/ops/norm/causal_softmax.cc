#include "infini/ops/operators/causal_softmax.h"

#include "ops/checks.h"

namespace infini::ops::rules {

void Check(const CausalSoftmaxArgs& args) {
  RequireDtype("input", args.input, FloatTypes{});
  RequireRank("input", args.input, 2, kMaxRank);
  Require(args.input.size(-2) <= args.input.size(-1),
          "`input` must have no more rows than columns, got shape ",
          args.input.shape());
  RequireLike("out", args.out, args.input);
}

}  // namespace infini::ops::rules
