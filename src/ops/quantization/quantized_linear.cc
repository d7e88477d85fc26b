#include "outputs/quantized_linear.h"

#include "ops/matmul/fused_rules.h"
#include "ops/quantization/packed_rules.h"

namespace infini::ops::rules {

void CheckSizes(const QuantizedLinearArgs& args) {
  RequireRank("input", args.input, 1, kMaxRank);
  RequireRank("order", args.order, 2);
  RequireRank("codes", args.codes, 3);
  Require(args.input.size(-1) == args.order.size(0), "`input` must have the ",
          args.order.size(0), " channels of the packed weight, got shape ",
          args.input.shape());
  Require(!args.gated || args.codes.size(0) % 2 == 0,
          "the weight must have an even number of rows when `gated`, got ",
          args.codes.size(0));
}

void Check(const QuantizedLinearArgs& args) {
  RequireDtype("input", args.input, FloatTypes{});
  CheckSizes(args);
  CheckPackedWeight(args);
  RequireLike("out", args.out, SpecOfOut(args));
  CheckFusedSteps(args, args.codes.size(0));
  RequireEps(args.eps);
}

}  // namespace infini::ops::rules
