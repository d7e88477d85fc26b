#include "infini/ops/operators/add_rms_norm.h"

#include "ops/checks.h"

namespace infini::ops::rules {

void Check(const AddRmsNormArgs& args) {
  RequireDtype("input", args.input, FloatTypes{});
  RequireRank("input", args.input, 1, kMaxRank);
  RequireLike("residual", args.residual, args.input);
  RequireRowParameter("weight", args.weight, args.input);
  RequireLike("out", args.out, args.input);
  RequireLike("residual_out", args.residual_out, args.input);
}

}  // namespace infini::ops::rules
