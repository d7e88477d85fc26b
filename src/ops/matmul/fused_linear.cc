#include "infini/ops/operators/fused_linear.h"
#include "ops/checks.h"
#include "ops/matmul/fused_rules.h"
#include "outputs/fused_linear.h"

namespace infini::ops::rules {

void CheckSizes(const FusedLinearArgs& args) {
  RequireRank("input", args.input, 1, kMaxRank);
  RequireRank("weight", args.weight, 2);
  const size_t rows = args.weight.size(0);
  RequireShape("weight", args.weight, {rows, args.input.size(-1)});
  Require(!args.gated || rows % 2 == 0,
          "`weight` must have an even number of rows when `gated`, got ", rows);
}

void Check(const FusedLinearArgs& args) {
  RequireDtype("input", args.input, FloatTypes{});
  RequireDtype("weight", args.weight, args.input.dtype());
  CheckSizes(args);
  RequireLike("out", args.out, SpecOfOut(args));
  CheckFusedSteps(args, args.weight.size(0));
}

}  // namespace infini::ops::rules
