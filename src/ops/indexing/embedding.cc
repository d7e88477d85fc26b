#include "infini/ops/operators/embedding.h"

#include "ops/checks.h"

namespace infini::ops::rules {

namespace {

Tensor OutputOf(const EmbeddingArgs& args) {
  RequireRank("weight", args.weight, 2);
  Tensor::Shape shape = args.input.shape();
  shape.push_back(args.weight.size(1));
  return Spec(shape, args.weight);
}

}  // namespace

Outputs Infer(const EmbeddingArgs& args) { return {OutputOf(args)}; }

void Check(const EmbeddingArgs& args) {
  RequireDtype("input", args.input, IndexTypes{});
  RequireDtype("weight", args.weight, FloatTypes{});
  RequireLike("out", args.out, OutputOf(args));
  if (args.padding_idx) {
    const int64_t rows = Extent(args.weight, 0);
    Require(-rows <= *args.padding_idx && *args.padding_idx < rows,
            "`padding_idx` must be from ", -rows, " to ", rows - 1, ", got ",
            *args.padding_idx);
  }
}

}  // namespace infini::ops::rules
