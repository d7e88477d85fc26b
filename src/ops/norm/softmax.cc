#include "infini/ops/operators/softmax.h"

#include "ops/checks.h"
#include "outputs/softmax.h"

namespace infini::ops::rules {

void Check(const SoftmaxArgs& args) {
  WrapDim(args.dim, args.input);
  if (!args.dtype) RequireDtype("input", args.input, FloatAndDoubleTypes{});
  RequireLike("out", args.out, SpecOfOut(args));
  RequireDtype("out", args.out, FloatAndDoubleTypes{});
}

}  // namespace infini::ops::rules
