#include "infini/ops/operators/index_select.h"

#include "ops/checks.h"

namespace infini::ops::rules {

namespace {

Tensor OutputOf(const IndexSelectArgs& args) {
  RequireRank("index", args.index, 0, 1);
  const int64_t dim = WrapDim(args.dim, args.input);
  Tensor::Shape shape = args.input.shape();
  if (shape.empty()) {
    Require(args.index.numel() == 1,
            "`index` must have one element for a 0-d `input`, got shape ",
            args.index.shape());
  } else {
    shape[dim] = args.index.numel();
  }
  return Spec(shape, args.input);
}

}  // namespace

Outputs Infer(const IndexSelectArgs& args) { return {OutputOf(args)}; }

void Check(const IndexSelectArgs& args) {
  RequireDtype("index", args.index, IndexTypes{});
  RequireLike("out", args.out, OutputOf(args));
}

}  // namespace infini::ops::rules
