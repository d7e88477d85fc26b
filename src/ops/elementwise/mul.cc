#include "infini/ops/operators/mul.h"

#include "ops/checks.h"
#include "ops/elementwise/arithmetic.h"

namespace infini::ops::rules {

void Check(const MulArgs& args) { CheckArithmetic(args); }

}  // namespace infini::ops::rules
