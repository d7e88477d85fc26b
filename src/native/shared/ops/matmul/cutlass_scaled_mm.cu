// An int8 product through float32, a few columns of `b` at a time. Sums past
// 2^24 are rounded, which is far below the output's own rounding.

#include "core/views.h"
#include "native/shared/for_each.cuh"
#include "native/shared/ops/matmul/scaling.h"
#include "native/shared/temporaries.h"
#include "steps.h"

namespace infini::ops::shared {

namespace {

constexpr int64_t kMostWidenedElements = 1 << 22;

struct ScaleRow {
  INFINI_OPS_HOST_DEVICE void operator()(int64_t row) const {
    for (int64_t i = team::Lane(); i < width; i += team::kSize)
      scaling.Store(sums(row, i), row, first + i);
  }

  Scaling scaling;
  Floats<2> sums;
  int64_t first;
  int64_t width;
};

}  // namespace

void CutlassScaledMm(const Context& context, const CutlassScaledMmArgs& args) {
  const int64_t m = Extent(args.a, 0);
  const int64_t k = Extent(args.a, 1);
  const int64_t n = Extent(args.b, 1);
  const int64_t step = Min(CeilDiv(kMostWidenedElements, k + 1), n);
  Temporaries temporaries(context);
  const Tensor a = temporaries.Take({m, k}, DataType::kFloat32);
  const Tensor columns = temporaries.Take({step, k}, DataType::kFloat32);
  const Tensor products = temporaries.Take({m, step}, DataType::kFloat32);
  const Context steps = temporaries.context();
  if (k > 0) Run(steps, CastArgs{args.a, a});
  for (int64_t first = 0; first < n; first += step) {
    const int64_t width = Min(step, n - first);
    const Tensor b = Narrow(columns, 0, 0, width);
    const Tensor sums = Narrow(products, 1, 0, width);
    if (k > 0) Run(steps, CastArgs{Narrow(args.b, 1, first, width).T(), b});
    Run(steps, MatmulArgs{a, b.T(), sums});
    ForEachRow(steps, m, width, ScaleRow{Scaling(args), sums, first, width});
  }
}

}  // namespace infini::ops::shared
