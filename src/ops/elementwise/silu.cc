#include "infini/ops/operators/silu.h"

#include "ops/checks.h"

namespace infini::ops::rules {

Outputs Infer(const SiluArgs& args) {
  return {Spec(args.input.shape(), args.input)};
}

void Check(const SiluArgs& args) {
  RequireDtype("input", args.input, FloatAndDoubleTypes{});
  RequireLike("out", args.out, args.input);
}

}  // namespace infini::ops::rules
