#include "infini/ops/operators/fused_linear.h"
#include "core/overlap.h"
#include "ops/checks.h"

namespace infini::ops::rules {

namespace {

Tensor OutputOf(const FusedLinearArgs& args) {
  RequireRank("input", args.input, 1, kMaxRank);
  RequireRank("weight", args.weight, 2);
  const size_t rows = args.weight.size(0);
  RequireShape("weight", args.weight, {rows, args.input.size(-1)});
  Require(!args.gated || rows % 2 == 0,
          "`weight` must have an even number of rows when `gated`, got ", rows);
  Tensor::Shape shape = args.input.shape();
  shape.back() = args.gated ? rows / 2 : rows;
  return Spec(shape, args.input);
}

}  // namespace

Outputs Infer(const FusedLinearArgs& args) { return {OutputOf(args)}; }

void Check(const FusedLinearArgs& args) {
  RequireDtype("input", args.input, FloatTypes{});
  RequireDtype("weight", args.weight, args.input.dtype());
  RequireLike("out", args.out, OutputOf(args));
  if (args.bias)
    RequireLike("bias", *args.bias, Spec({args.weight.size(0)}, args.input));
  if (args.norm_weight)
    RequireLike("norm_weight", *args.norm_weight,
                Spec({args.weight.size(1)}, args.input));
  if (args.residual) RequireLike("residual", *args.residual, args.out);
  for (const std::optional<Tensor>& other :
       {std::optional(args.input), std::optional(args.weight), args.bias,
        args.norm_weight}) {
    Require(!other || args.out.numel() == 0 || !SameElements(args.out, *other),
            "`out` is written and must overlap nothing but `residual`");
  }
}

}  // namespace infini::ops::rules
