#include "infini/ops/operators/sigmoid.h"

#include "ops/checks.h"

namespace infini::ops::rules {

void Check(const SigmoidArgs& args) {
  RequireDtype("input", args.input, FloatAndDoubleTypes{});
  RequireLike("out", args.out, args.input);
}

}  // namespace infini::ops::rules
