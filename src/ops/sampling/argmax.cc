#include "infini/ops/operators/argmax.h"

#include "ops/checks.h"
#include "ops/sampling/maximum.h"

namespace infini::ops {
namespace rules {
namespace {

Tensor OutputOf(const ArgmaxArgs& args) {
  const int64_t reduced = args.dim ? WrapDim(*args.dim, args.input) : -1;
  Tensor::Shape shape;
  for (int64_t dim = 0; dim < static_cast<int64_t>(args.input.ndim()); ++dim) {
    if (args.dim && dim != reduced) {
      shape.push_back(args.input.size(dim));
      continue;
    }
    Require(args.input.size(dim) > 0, "`input` must not be empty in dimension ",
            dim, ", which is searched, got shape ", args.input.shape());
    if (args.keepdim) shape.push_back(1);
  }
  return Spec(shape, DataType::kInt64, args.input);
}

}  // namespace

Outputs Infer(const ArgmaxArgs& args) { return {OutputOf(args)}; }

void Check(const ArgmaxArgs& args) {
  RequireDtype("input", args.input, ArithmeticTypes{});
  // ATen lets one index go in any shape.
  const Tensor wanted = OutputOf(args);
  const bool is_one_index = !args.dim && args.out.numel() == 1;
  RequireLike("out", args.out,
              is_one_index ? Spec(args.out.shape(), wanted) : wanted);
}

}  // namespace rules

MaximumSearch Lower(const ArgmaxArgs& args) {
  if (!args.dim || args.input.ndim() == 0) {
    return {{{}, {args.out.strides(), args.input.strides()}},
            ElementsOf(args.input)};
  }
  const Tensor input = MoveToBack(args.input, *args.dim);
  const Tensor out = args.keepdim ? Select(args.out, *args.dim, 0) : args.out;
  return {{out.shape(), {out.strides(), input.strides()}},
          {{input.size(-1)}, {{input.stride(-1)}}}};
}

}  // namespace infini::ops
