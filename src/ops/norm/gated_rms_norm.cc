#include "infini/ops/operators/gated_rms_norm.h"

#include "ops/checks.h"

namespace infini::ops::rules {

void Check(const GatedRmsNormArgs& args) {
  RequireDtype("input", args.input, FloatTypes{});
  RequireRank("input", args.input, 1, kMaxRank);
  RequireLike("gate", args.gate, args.input);
  RequireRowParameter("weight", args.weight, args.input);
  RequireLike("out", args.out, args.input);
  RequireEps(args.eps);
}

}  // namespace infini::ops::rules
