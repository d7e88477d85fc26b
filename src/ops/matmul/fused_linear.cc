#include "infini/ops/operators/fused_linear.h"
#include "ops/checks.h"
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
  if (args.bias)
    RequireLike("bias", *args.bias, Spec({args.weight.size(0)}, args.input));
  if (args.norm_weight)
    RequireLike("norm_weight", *args.norm_weight,
                Spec({args.weight.size(1)}, args.input));
  if (args.residual) RequireLike("residual", *args.residual, args.out);
}

}  // namespace infini::ops::rules
