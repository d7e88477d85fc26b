#include "infini/ops/operators/gelu.h"

#include "ops/elementwise/gelu_rules.h"

namespace infini::ops::rules {

void Check(const GeluArgs& args) {
  RequireDtype("input", args.input, FloatAndDoubleTypes{});
  CheckApproximation(args.approximate);
  RequireLike("out", args.out, args.input);
}

}  // namespace infini::ops::rules
