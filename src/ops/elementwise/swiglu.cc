#include "infini/ops/operators/swiglu.h"

#include "ops/checks.h"

namespace infini::ops::rules {

void Check(const SwigluArgs& args) {
  RequireDtype("input", args.input, FloatAndDoubleTypes{});
  RequireLike("gate", args.gate, args.input);
  RequireLike("out", args.out, args.input);
}

}  // namespace infini::ops::rules
