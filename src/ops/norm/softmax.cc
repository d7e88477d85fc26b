#include "infini/ops/operators/softmax.h"

#include "ops/checks.h"

namespace infini::ops::rules {

namespace {

Tensor OutputOf(const SoftmaxArgs& args) {
  return Spec(args.input.shape(), args.dtype.value_or(args.input.dtype()),
              args.input);
}

}  // namespace

Outputs Infer(const SoftmaxArgs& args) { return {OutputOf(args)}; }

void Check(const SoftmaxArgs& args) {
  WrapDim(args.dim, args.input);
  if (!args.dtype) RequireDtype("input", args.input, FloatAndDoubleTypes{});
  RequireLike("out", args.out, OutputOf(args));
  RequireDtype("out", args.out, FloatAndDoubleTypes{});
}

}  // namespace infini::ops::rules
