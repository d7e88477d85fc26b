#include "infini/ops/operators/layer_norm.h"

#include "ops/checks.h"

namespace infini::ops::rules {

void Check(const LayerNormArgs& args) {
  RequireDtype("input", args.input, FloatTypes{});
  RequireRank("input", args.input, 1, kMaxRank);
  if (args.weight) RequireRowParameter("weight", *args.weight, args.input);
  if (args.bias) RequireRowParameter("bias", *args.bias, args.input);
  if (args.weight && args.bias)
    RequireDtype("bias", *args.bias, args.weight->dtype());
  if (args.residual) RequireLike("residual", *args.residual, args.input);
  RequireLike("out", args.out, args.input);
  RequireEps(args.eps);
}

}  // namespace infini::ops::rules
