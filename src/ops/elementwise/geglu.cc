#include "infini/ops/operators/geglu.h"

#include "ops/elementwise/gelu_rules.h"

namespace infini::ops::rules {

void Check(const GegluArgs& args) {
  RequireDtype("input", args.input, FloatAndDoubleTypes{});
  RequireLike("gate", args.gate, args.input);
  CheckApproximation(args.approximate);
  RequireLike("out", args.out, args.input);
}

}  // namespace infini::ops::rules
