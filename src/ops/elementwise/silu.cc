#include "infini/ops/operators/silu.h"

#include "ops/checks.h"

namespace infini::ops::rules {

void Check(const SiluArgs& args) {
  RequireDtype("input", args.input, FloatAndDoubleTypes{});
  RequireLike("out", args.out, args.input);
}

}  // namespace infini::ops::rules
