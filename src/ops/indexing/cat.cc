#include "infini/ops/operators/cat.h"

#include <algorithm>

#include "ops/checks.h"

namespace infini::ops::rules {

namespace {

// torch lets such a tensor stand beside those of any shape.
bool IsSkipped(const Tensor& tensor) {
  return tensor.ndim() == 1 && tensor.size(0) == 0;
}

Tensor OutputOf(const CatArgs& args) {
  const Span<Tensor> tensors = args.tensors;
  Require(!tensors.empty(), "`tensors` must not be empty");
  const Tensor* const first =
      std::find_if_not(tensors.begin(), tensors.end(), IsSkipped);
  if (first == tensors.end()) return Spec(tensors[0].shape(), tensors[0]);
  RequireRank("tensors", *first, 1, kMaxRank);
  const int64_t dim = WrapDim(args.dim, *first);
  Tensor::Shape shape = first->shape();
  size_t total = 0;
  for (const Tensor& tensor : tensors) {
    if (IsSkipped(tensor)) continue;
    RequireRank("tensors", tensor, first->ndim());
    shape[dim] = tensor.size(dim);
    RequireLike("tensors", tensor, Spec(shape, *first));
    Require(!__builtin_add_overflow(total, shape[dim], &total),
            "`tensors` are together larger than memory");
  }
  shape[dim] = total;
  return Spec(shape, *first);
}

}  // namespace

Outputs Infer(const CatArgs& args) { return {OutputOf(args)}; }

void Check(const CatArgs& args) {
  RequireLike("out", args.out, OutputOf(args));
}

}  // namespace infini::ops::rules
