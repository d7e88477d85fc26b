#include "infini/ops/operators/add.h"

#include <cmath>

#include "ops/checks.h"
#include "ops/elementwise/arithmetic.h"

namespace infini::ops::rules {

Outputs Infer(const AddArgs& args) { return InferArithmetic(args); }

void Check(const AddArgs& args) {
  CheckArithmetic(args);
  if (Contains(FloatAndDoubleTypes{}, args.input.dtype())) return;
  Require(std::trunc(args.alpha) == args.alpha && std::abs(args.alpha) < 0x1p63,
          "`alpha` must be a whole number that fits int64 for ",
          args.input.dtype(), " tensors, got ", args.alpha);
}

}  // namespace infini::ops::rules
