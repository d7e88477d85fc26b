#include "infini/ops/operators/embedding.h"

#include "ops/checks.h"
#include "outputs/embedding.h"

namespace infini::ops::rules {

void CheckSizes(const EmbeddingArgs& args) {
  RequireRank("weight", args.weight, 2);
}

void Check(const EmbeddingArgs& args) {
  RequireDtype("input", args.input, IndexTypes{});
  RequireDtype("weight", args.weight, FloatTypes{});
  CheckSizes(args);
  RequireLike("out", args.out, SpecOfOut(args));
  if (args.padding_idx) {
    const int64_t rows = Extent(args.weight, 0);
    Require(-rows <= *args.padding_idx && *args.padding_idx < rows,
            "`padding_idx` must be from ", -rows, " to ", rows - 1, ", got ",
            *args.padding_idx);
  }
}

}  // namespace infini::ops::rules
