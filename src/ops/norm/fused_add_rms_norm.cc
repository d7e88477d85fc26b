#include "infini/ops/operators/fused_add_rms_norm.h"

#include "ops/checks.h"

namespace infini::ops::rules {

void Check(const FusedAddRmsNormArgs& args) {
  RequireDtype("input", args.input, FloatTypes{});
  RequireRank("input", args.input, 1, kMaxRank);
  RequireLike("residual", args.residual, args.input);
  if (args.weight) {
    RequireDtype("weight", *args.weight, args.input.dtype());
    RequireShape("weight", *args.weight, {args.input.size(-1)});
  }
}

}  // namespace infini::ops::rules
