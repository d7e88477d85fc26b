#include "infini/ops/operators/rms_norm.h"

#include "ops/checks.h"

namespace infini::ops::rules {

void Check(const RmsNormArgs& args) {
  RequireDtype("input", args.input, FloatTypes{});
  RequireRank("input", args.input, 1, kMaxRank);
  RequireDtype("weight", args.weight, FloatTypes{});
  RequireShape("weight", args.weight, {args.input.size(-1)});
  RequireLike("out", args.out, args.input);
}

}  // namespace infini::ops::rules
