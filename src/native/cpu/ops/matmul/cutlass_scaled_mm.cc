// `a` is widened once, and `b` inside the thin or the packed product, whose
// float32 sums are then finished a slab of columns at a time. Scales by block
// go into the product, and others wait for the sums, which int8 keeps exact up
// to 2^24.

#include "infini/ops/operators/cutlass_scaled_mm.h"

#include "core/element_types.h"
#include "native/cpu/ops/matmul/block_scaled.h"
#include "native/shared/temporaries.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

namespace {

constexpr int64_t kMostSums = 1 << 21;

template <typename Code>
void WidenRows(const Tensor& codes, const ScaleTerms& terms, const Tensor& to) {
  const Matrix<Code> rows(codes, 0);
  const Matrix<float> scales(terms.of_a, 0);
  const int64_t depth = Extent(codes, 1);
  ParallelForEach(Extent(codes, 0), depth, [&](int64_t row) {
    for (int64_t start = 0; start < depth; start += kScaleBlock) {
      const Run<Code> from = rows.From(row, start).Row(0);
      const Run<float> wide{to.data<float>() + row * depth + start, 1};
      const float scale =
          terms.are_by_block ? scales.Row(row)[start / kScaleBlock] : 1;
      ForEachChunk(
          Min<int64_t>(kScaleBlock, depth - start), AreDense(from),
          [=](auto chunk) { Store(Load(from, chunk) * scale, wide, chunk); });
    }
  });
}

template <typename Format>
void Sum(const MatrixProduct& product, const Format& b) {
  IsThin(product) ? MultiplyThin<float>(product, b)
                  : MultiplyPacked<float>(product, b);
}

template <typename T>
void Finish(const Tensor& sums, const ScaleTerms& terms, int64_t first,
            const Tensor& out, float* column_scales) {
  const int64_t width = Extent(sums, 1);
  const ColumnScales of_b(terms, first);
  for (int64_t i = 0; i < width; ++i)
    column_scales[i] = terms.are_by_block ? 1 : of_b.At(0, i);
  ParallelForEach(Extent(sums, 0), width, [&](int64_t row) {
    const float scale =
        terms.are_by_block ? 1 : Matrix<float>(terms.of_a, 0).Row(row)[0];
    const Run<float> from = Matrix<float>(sums, 0).Row(row);
    const Run<float> scales{column_scales, 1};
    const Run<T> to = Matrix<T>(out, 0).From(row, first).Row(0);
    const Run<T> bias = terms.bias
                            ? Matrix<T>(*terms.bias, 0).From(row, first).Row(0)
                            : Run<T>{nullptr, 1};
    ForEachChunk(width, AreDense(to, bias), [=](auto chunk) {
      const Vec x = Load(from, chunk) * scale * Load(scales, chunk);
      Store(bias.data ? x + Load(bias, chunk) : x, to, chunk);
    });
  });
}

}  // namespace

void CutlassScaledMm(const Context& context, const CutlassScaledMmArgs& args) {
  const ScaleTerms terms = Lower(args);
  const int64_t m = Extent(args.a, 0);
  const int64_t n = Extent(args.b, 1);
  const int64_t step = Min(RoundUp(CeilDiv(kMostSums, m), kBlockColumns), n);
  shared::Temporaries temporaries(context);
  const Tensor a = temporaries.Take(args.a.shape(), DataType::kFloat32);
  const Tensor slab = temporaries.Take({m, step}, DataType::kFloat32);
  const Tensor column_scales = temporaries.Take({step}, DataType::kFloat32);
  VisitType(CodeTypes{}, args.a.dtype(), [&](auto code) {
    using Code = decltype(code);
    WidenRows<Code>(args.a, terms, a);
    for (int64_t first = 0; first < n; first += step) {
      const int64_t width = Min(step, n - first);
      const Tensor sums = ops::Narrow(slab, 1, 0, width);
      const MatrixProduct product(a, ops::Narrow(args.b, 1, first, width),
                                  std::nullopt, sums);
      const Plain<Code> codes{{product.b, 0}};
      terms.are_by_block
          ? Sum(product, BlockScaledCodes<Code>{codes, {terms, first}})
          : Sum(product, codes);
      VisitType(FloatTypes{}, args.out.dtype(), [&](auto type) {
        Finish<decltype(type)>(sums, terms, first, args.out,
                               column_scales.data<float>());
      });
    }
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
