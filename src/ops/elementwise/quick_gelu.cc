#include "infini/ops/operators/quick_gelu.h"

#include "ops/checks.h"

namespace infini::ops::rules {

void Check(const QuickGeluArgs& args) {
  RequireDtype("input", args.input, FloatAndDoubleTypes{});
  RequireLike("out", args.out, args.input);
}

}  // namespace infini::ops::rules
