#include "infini/ops/operators/gelu_and_mul.h"

#include "ops/elementwise/gelu_rules.h"
#include "outputs/gelu_and_mul.h"

namespace infini::ops::rules {

void CheckSizes(const GeluAndMulArgs& args) {
  RequireRank("input", args.input, 1, kMaxRank);
  RequireTwoHalves("input", args.input);
}

void Check(const GeluAndMulArgs& args) {
  RequireDtype("input", args.input, FloatAndDoubleTypes{});
  CheckSizes(args);
  CheckApproximation(args.approximate);
  RequireLike("out", args.out, SpecOfOut(args));
}

}  // namespace infini::ops::rules
