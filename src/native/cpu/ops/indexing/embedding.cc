#include <vector>

#include "core/context.h"
#include "infini/ops/operators/embedding.h"
#include "native/cpu/ops/indexing/gather.h"
#include "ops/checks.h"
#include "ops/indexing/row_norm.h"

namespace infini::ops::cpu {

namespace {

template <typename T>
void LimitNorm(Run<T> row, int64_t width, const RowNorm& norm) {
  double merged = norm.Identity();
  for (int64_t i = 0; i < width; ++i) {
    merged = norm.Merge(merged, norm.Term(Convert<float>(row[i])));
  }
  const float scale = norm.Scale(merged);
  for (int64_t i = 0; i < width && scale != 1; ++i) {
    row[i] = Convert<T>(Convert<float>(row[i]) * scale);
  }
}

void LimitNorms(const Tensor& input, const Tensor& weight,
                const RowNorm& norm) {
  const LoopNest<1> nest = ElementsOf(input);
  const IndexVector indices(input);
  std::vector<bool> done(weight.size(0));
  VisitType(FloatTypes{}, weight.dtype(), [&](auto type) {
    for (int64_t i = 0; i < nest.count; ++i) {
      const int64_t row = indices.AtOffset(nest.At(i)[0]);
      if (done[row]) continue;
      done[row] = true;
      LimitNorm(RowAt<decltype(type)>(weight, row * weight.stride(0)),
                Extent(weight, 1), norm);
    }
  });
}

}  // namespace

void Embedding(const Context& /*context*/, const EmbeddingArgs& args) {
  rules::RequireIndicesWithin("input", args.input, 0, Extent(args.weight, 0));
  if (args.max_norm) {
    LimitNorms(args.input, args.weight, {args.norm_type, *args.max_norm});
  }
  RunGather({args.weight, 0, args.input, args.out});
}

}  // namespace infini::ops::cpu
