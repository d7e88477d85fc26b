#include "infini/ops/operators/silu_and_mul.h"

#include "ops/checks.h"
#include "outputs/silu_and_mul.h"

namespace infini::ops::rules {

void CheckSizes(const SiluAndMulArgs& args) {
  RequireRank("input", args.input, 1, kMaxRank);
  RequireTwoHalves("input", args.input);
}

void Check(const SiluAndMulArgs& args) {
  RequireDtype("input", args.input, FloatAndDoubleTypes{});
  CheckSizes(args);
  RequireLike("out", args.out, SpecOfOut(args));
}

}  // namespace infini::ops::rules
