#include "infini/ops/operators/mul.h"

#include "ops/checks.h"
#include "ops/elementwise/arithmetic.h"

namespace infini::ops::rules {

Outputs Infer(const MulArgs& args) { return InferArithmetic(args); }

void Check(const MulArgs& args) { CheckArithmetic(args); }

}  // namespace infini::ops::rules
