#include "infini/ops/operators/scaled_softmax.h"

#include "ops/checks.h"

namespace infini::ops::rules {

Outputs Infer(const ScaledSoftmaxArgs& args) {
  return {Spec(args.input.shape(), args.input)};
}

void Check(const ScaledSoftmaxArgs& args) {
  RequireDtype("input", args.input, FloatTypes{});
  RequireRank("input", args.input, 1, kMaxRank);
  RequireLike("out", args.out, args.input);
}

}  // namespace infini::ops::rules
