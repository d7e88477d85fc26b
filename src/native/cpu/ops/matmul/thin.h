#ifndef INFINI_OPS_NATIVE_CPU_OPS_MATMUL_THIN_H_
#define INFINI_OPS_NATIVE_CPU_OPS_MATMUL_THIN_H_

// A few rows times a matrix whose columns are contiguous, as a weight's are.
// Threads share the columns, and read each once, where it lies. Bound by
// memory.

#include "native/cpu/ops/matmul/matrix.h"
#include "native/cpu/scratch.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

// With more rows, packing pays for itself.
inline constexpr int kMostThinRows = 8;

inline bool IsThin(const MatrixProduct& product) {
  constexpr int64_t kMostScratchFloats = 1 << 20;
  return product.m() <= kMostThinRows && product.b.stride(-2) == 1 &&
         product.m() * product.k() <= kMostScratchFloats;
}

template <typename T>
void MultiplyThin(const MatrixProduct& product) {
  constexpr int kGroup = 16;  // Columns that are finished together.
  const LoopNest<4> batches = product.Batches();
  const int64_t m = product.m();
  const int64_t n = product.n();
  const int64_t k = product.k();
  const int64_t stride = RoundUp(k, kLanes);
  const int64_t groups = CeilDiv(n, kGroup);

  ParallelFor(batches.count * groups, kGroup * k,
              [&](int64_t task, int64_t end) {
                float* const rows = ThreadScratch<float>(m * stride);
                while (task < end) {
                  const int64_t batch = task / groups;
                  const Operands<T> operands(product, batches.At(batch));
                  for (int64_t row = 0; row < m; ++row) {
                    WidenRun(operands.a.Row(row), k, rows + row * stride);
                  }
                  for (; task < Min(end, (batch + 1) * groups); ++task) {
                    const int64_t first = (task - batch * groups) * kGroup;
                    const int64_t count = Min<int64_t>(kGroup, n - first);
                    const T* columns[kGroup];
                    for (int64_t i = 0; i < count; ++i) {
                      columns[i] = operands.b.From(0, first + i).data;
                    }
                    float dots[kMostThinRows][kGroup] = {};
                    Dots(rows, m, stride, columns, count, k, dots[0], kGroup);
                    for (int64_t row = 0; row < m; ++row) {
                      operands.Finish(row, first, dots[row], count);
                    }
                  }
                }
              });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_MATMUL_THIN_H_
