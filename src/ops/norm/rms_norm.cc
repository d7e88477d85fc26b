#include "infini/ops/operators/rms_norm.h"

#include "ops/checks.h"

namespace infini::ops::rules {

void Check(const RmsNormArgs& args) {
  RequireDtype("input", args.input, FloatTypes{});
  RequireRank("input", args.input, 1, kMaxRank);
  RequireRowParameter("weight", args.weight, args.input);
  RequireLike("out", args.out, args.input);
}

}  // namespace infini::ops::rules
