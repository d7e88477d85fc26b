// An 8-bit product through float32, a few columns of `b` at a time. Scales by
// block multiply the widened factors, and others the sums. Those of int8 are
// rounded past 2^24, which is far below the output's own rounding.

#include "native/shared/ops/matmul/cutlass_scaled_mm.h"

#include "native/shared/for_each.cuh"
#include "native/shared/strided.h"
#include "native/shared/temporaries.h"
#include "ops/matmul/scale_terms.h"
#include "steps.h"

namespace infini::ops::shared {

namespace {

constexpr int64_t kMostWidenedElements = 1 << 22;

// For the lines of a factor from `first` on: rows of `a`, or columns of `b`.
struct LineScales {
  INFINI_OPS_HOST_DEVICE float operator()(int64_t line, int64_t block) const {
    return scales((first + line) / lines_per_scale, block);
  }

  Typed<float, 2> scales;
  int64_t first;
  int lines_per_scale;
};

struct ScaleBlocks {
  INFINI_OPS_HOST_DEVICE void operator()(int64_t line) const {
    for (int64_t i = team::Lane(); i < depth; i += team::kSize)
      lines[line * depth + i] *= scales(line, i / kScaleBlock);
  }

  float* lines;
  int64_t depth;
  LineScales scales;
};

struct FinishRow {
  INFINI_OPS_HOST_DEVICE void operator()(int64_t row) const {
    for (int64_t i = team::Lane(); i < width; i += team::kSize) {
      const int64_t column = of_b.first + i;
      const float sum =
          is_scaled ? sums(row, i) : sums(row, i) * of_a(row, 0) * of_b(i, 0);
      out.Store(sum + (bias ? bias(row, column) : 0), row, column);
    }
  }

  Typed<float, 2> sums;
  int64_t width;
  bool is_scaled;
  LineScales of_a;
  LineScales of_b;
  Floats<2> bias;
  Floats<2> out;
};

}  // namespace

void CutlassScaledMm(const Context& context, const CutlassScaledMmArgs& args) {
  const ScaleTerms terms = Lower(args);
  const int64_t m = Extent(args.a, 0);
  const int64_t k = Extent(args.a, 1);
  const int64_t n = Extent(args.b, 1);
  const int64_t step = Min(CeilDiv(kMostWidenedElements, k + 1), n);
  Temporaries temporaries(context);
  const Tensor a = temporaries.Take({m, k}, DataType::kFloat32);
  const Tensor columns = temporaries.Take({step, k}, DataType::kFloat32);
  const Tensor products = temporaries.Take({m, step}, DataType::kFloat32);
  const Context steps = temporaries.context();
  const auto widen = [&](const Tensor& codes, const LineScales& scales,
                         const Tensor& to) {
    if (k == 0) return;
    Run(steps, CastArgs{codes, to});
    if (!terms.are_by_block) return;
    ForEachRow(steps, Extent(to, 0), k,
               ScaleBlocks{to.data<float>(), k, scales});
  };
  const LineScales of_a{terms.of_a, 0, 1};
  widen(args.a, of_a, a);
  for (int64_t first = 0; first < n; first += step) {
    const int64_t width = Min(step, n - first);
    const Tensor b = Narrow(columns, 0, 0, width);
    const Tensor sums = Narrow(products, 1, 0, width);
    const LineScales of_b{terms.of_b.T(), first, terms.columns_per_scale};
    widen(Narrow(args.b, 1, first, width).T(), of_b, b);
    Run(steps, MatmulArgs{a, b.T(), sums});
    ForEachRow(steps, m, width,
               FinishRow{sums, width, terms.are_by_block, of_a, of_b,
                         terms.bias, args.out});
  }
}

}  // namespace infini::ops::shared
