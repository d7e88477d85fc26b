#include "infini/ops/operators/mul_scalar.h"

#include "ops/checks.h"

namespace infini::ops::rules {

void Check(const MulScalarArgs& args) {
  RequireDtype("input", args.input, FloatAndDoubleTypes{});
  if (args.input.dtype() != DataType::kFloat64)
    RequireFitsFloat("alpha", args.alpha);
  RequireLike("out", args.out, args.input);
}

}  // namespace infini::ops::rules
