#include "infini/ops/operators/sigmoid.h"

#include "ops/checks.h"

namespace infini::ops::rules {

Outputs Infer(const SigmoidArgs& args) {
  return {Spec(args.input.shape(), args.input)};
}

void Check(const SigmoidArgs& args) {
  RequireDtype("input", args.input, FloatAndDoubleTypes{});
  RequireLike("out", args.out, args.input);
}

}  // namespace infini::ops::rules
