#include "infini/ops/operators/scaled_softmax.h"

#include "ops/checks.h"

namespace infini::ops::rules {

void Check(const ScaledSoftmaxArgs& args) {
  RequireDtype("input", args.input, FloatTypes{});
  RequireRank("input", args.input, 1, kMaxRank);
  RequireFitsFloat("scale", args.scale);
  RequireLike("out", args.out, args.input);
}

}  // namespace infini::ops::rules
