#include "infini/ops/operators/swigluoai_and_mul.h"

#include "ops/checks.h"
#include "outputs/swigluoai_and_mul.h"

namespace infini::ops::rules {

void CheckSizes(const SwigluoaiAndMulArgs& args) {
  RequireRank("input", args.input, 1, kMaxRank - 1);
  RequireTwoHalves("input", args.input);
}

void Check(const SwigluoaiAndMulArgs& args) {
  RequireDtype("input", args.input, FloatTypes{});
  CheckSizes(args);
  Require(args.limit >= 0, "`limit` must be 0 or more, got ", args.limit);
  RequireLike("out", args.out, SpecOfOut(args));
}

}  // namespace infini::ops::rules
