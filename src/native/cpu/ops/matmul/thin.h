#ifndef INFINI_OPS_NATIVE_CPU_OPS_MATMUL_THIN_H_
#define INFINI_OPS_NATIVE_CPU_OPS_MATMUL_THIN_H_

// A few rows times a matrix whose columns are contiguous, as a weight's are.
// Threads share the columns, and read each once, where it lies. Bound by
// memory.

#include "native/cpu/ops/matmul/plain.h"
#include "native/cpu/scratch.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

// With more rows, packing pays for itself.
inline constexpr int kMostThinRows = 12;
// With AVX2 it pays only later, as long as the rows stay in the L2 cache.
inline constexpr int kMostCachedRows = kLanes == 8 ? 24 : kMostThinRows;

inline bool IsThin(const MatrixProduct& product) {
  constexpr int64_t kMostScratchFloats = 1 << 20;
  constexpr int64_t kMostCachedFloats = 80 << 10;
  const int64_t floats = product.m() * product.k();
  return product.b.stride(-2) == 1 && floats <= kMostScratchFloats &&
         product.m() <=
             (floats <= kMostCachedFloats ? kMostCachedRows : kMostThinRows);
}

// Threads part on multiples of this many columns: whole tiles and vectors.
inline constexpr int kThinGroup = 48;
inline constexpr int kMostGroupsAtOnce = kMostDotColumns / kThinGroup;

template <typename T, typename Format>
void MultiplyColumns(const Operands<T>& operands, const Format& b,
                     FloatRows rows, int64_t m, int64_t k, int64_t first,
                     int64_t count) {
  float dots[kMostCachedRows][kMostDotColumns];
  std::memset(dots, 0, m * sizeof(dots[0]));
  b.Dots(rows, m, first, count, k, {dots[0], kMostDotColumns});
  for (int64_t row = 0; row < m; ++row) {
    operands.Finish(row, first, dots[row], count);
  }
}

template <typename T, typename Format>
void MultiplyThin(const MatrixProduct& product, const Format& b) {
  const LoopNest<4> batches = product.Batches();
  const int64_t m = product.m();
  const int64_t n = product.n();
  const int64_t k = product.k();
  // An odd number of lines, so that the rows fall into different cache sets.
  const int64_t stride = (CeilDiv(k, 16) | 1) * 16;
  const int64_t groups = CeilDiv(n, kThinGroup);
  const auto multiply = [&](int64_t task, int64_t end) {
    const FloatRows rows{ThreadScratch<float>(m * stride), stride};
    while (task < end) {
      const int64_t batch = task / groups;
      const Offsets<4> offsets = batches.At(batch);
      const Operands<T> operands(product, offsets);
      for (int64_t row = 0; row < m; ++row) {
        Format::PrepareRow(operands.a.Row(row), k, rows.Row(row));
      }
      const int64_t stop = Min(end, (batch + 1) * groups);
      while (task < stop) {
        const int64_t taken = Min<int64_t>(stop - task, kMostGroupsAtOnce);
        const int64_t first = (task - batch * groups) * kThinGroup;
        MultiplyColumns(operands, b.At(offsets[MatrixProduct::kB]), rows, m, k,
                        first, Min(taken * kThinGroup, n - first));
        task += taken;
      }
    }
  };
  ParallelFor(batches.count * groups, kThinGroup * k, multiply);
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_MATMUL_THIN_H_
