// A few dozen rows times a large matrix whose columns are contiguous, as a
// weight's are. The rows are transposed to fill the lanes, so that the columns
// need no packing. Threads share the columns, and fetch each slice while they
// multiply the one before. Bound by the slower of memory and the multiply-add
// rate, where a packed product takes the time of both.

#ifndef INFINI_OPS_NATIVE_CPU_OPS_MATMUL_STREAMED_H_
#define INFINI_OPS_NATIVE_CPU_OPS_MATMUL_STREAMED_H_

#include "native/cpu/ops/matmul/multiply.h"
#include "native/cpu/ops/matmul/packed.h"
#include "native/cpu/ops/matmul/thin.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

// Narrower vectors take so long to multiply that memory hardly counts.
inline constexpr bool kMayStream = kLanes == 16;

template <typename T>
bool IsStreamed(const MatrixProduct& product) {
  // Pairs double the rate here, so a mostly empty vector wins sooner.
  constexpr int kMostThinRowsOfPairs = 5;
  constexpr int64_t kMostRows = int64_t{4} * kLanes;
  // In a shallow or narrow product, transposing costs more than it saves.
  constexpr int64_t kLeastDepth = 512;
  // Every tile reads all of the rows, so they must stay in a cache.
  constexpr int64_t kMostRowWords = 1 << 19;
  const int64_t m = product.m();
  const int64_t k = product.k();
  if (m > kMostRows || product.n() < kWideColumns || k < kLeastDepth)
    return false;
  const bool pairs = CanPair<T>({product.a, 0}, {product.b, 0}, k);
  return m > (pairs ? kMostThinRowsOfPairs : kMostThinRows) &&
         m * (pairs ? k / 2 : k) <= kMostRowWords &&
         product.b.stride(-2) == 1 && product.Batches().count == 1;
}

// The left factor's rows fill `kVectors`, and its elements are `Element`s.
template <int kVectors, Words kWords, typename Element>
class StreamedProduct {
 public:
  // The rows go to this thread's scratch memory, which the others borrow.
  StreamedProduct(const Matrix<Element>& a, int64_t m, int64_t k)
      : m_(m), k_(k), lanes_(ThreadScratch<float>(k * kHeight)) {
    ParallelForEach(CeilDiv(k, kBlockDepth), m * kBlockDepth, [&](int64_t i) {
      const int64_t first = i * kBlockDepth;
      Pack(a.From(0, first).Transposed(), Min<int64_t>(kBlockDepth, k - first),
           m, [&](int64_t depth, int64_t row) {
             return lanes_ + (first + depth) * kHeight + row;
           });
    });
  }

  template <typename T>
  void Multiply(const Matrix<Element>& b, int64_t n,
                const Operands<T>& operands) const {
    ParallelForEach(CeilDiv(n, kThinGroup), kThinGroup * k_, [&](int64_t i) {
      // The last group reaches back, so that its tiles are whole.
      static_assert(kWideColumns >= kThinGroup);
      const int64_t first = i * kThinGroup;
      const int64_t repeated = Max<int64_t>(first + kThinGroup - n, 0);
      Vec sums[kThinGroup][kVectors] = {};
      for (int column = 0; column < kThinGroup; column += kWidth)
        AddTile(b.From(0, first - repeated + column), sums + column);
      Finish(operands, sums + repeated, first, kThinGroup - repeated);
    });
  }

 private:
  static constexpr int kHeight = kVectors * kLanes;
  // A tile's columns. Its sums take up to three quarters of the registers.
  static constexpr int kWidth = Min(2 * kTileRows / kVectors, kTileRows);
  static_assert(kThinGroup % kWidth == 0);

  using Sums = Vec (*)[kVectors];

  void AddTile(const Matrix<Element>& b, Sums sums) const {
    // Equal slices, so that each lasts long enough to fetch the next.
    const int64_t step = EvenBlock(k_, kBlockDepth, kLanes);
    for (int64_t first = 0; first < k_; first += step) {
      const int64_t depth = Min(step, k_ - first);
      const Matrix<Element> slice = b.From(first, 0);
      // Only prefetched, so it may lie past the matrix.
      const Matrix<Element> next =
          first + depth < k_ ? b.From(first + depth, 0) : b.From(0, kWidth);
      if constexpr (std::is_same_v<Element, float>) {
        AddSlice(first, depth, {slice.data, slice.column_stride}, next, sums);
      } else {
        alignas(64) float wide[kWidth][kPackedRowStride];
        for (int i = 0; i < kWidth; ++i)
          WidenRun(slice.Transposed().Row(i), depth, wide[i]);
        AddSlice(first, depth, {wide[0], kPackedRowStride}, next, sums);
      }
    }
  }

  INFINI_OPS_INLINE void AddSlice(int64_t first, int64_t depth,
                                  FloatRows columns,
                                  const Matrix<Element>& next,
                                  Sums sums) const {
    const float* lanes = lanes_ + first * kHeight;
    Vec parts[kWidth][kVectors] = {};
    for (int64_t line = 0; line < depth; line += kLineOf<Element>) {
#pragma GCC unroll 16
      for (int column = 0; column < kWidth; ++column)
        Prefetch(next.data + column * next.column_stride + line);
      const int64_t end = Min(line + kLineOf<Element>, depth);
      for (int64_t i = line; i < end; ++i, lanes += kHeight) {
        Vec rows[kVectors];
#pragma GCC unroll 4
        for (int j = 0; j < kVectors; ++j) rows[j] = Load(lanes + j * kLanes);
#pragma GCC unroll 16
        for (int column = 0; column < kWidth; ++column) {
          const Vec factor = Splat(columns.Row(column)[i]);
          Vec* const part = parts[column];
#pragma GCC unroll 4
          for (int j = 0; j < kVectors; ++j)
            part[j] = AddProducts<kWords>(factor, rows[j], part[j]);
        }
      }
    }
#pragma GCC unroll 32
    for (int i = 0; i < kWidth * kVectors; ++i)
      sums[i / kVectors][i % kVectors] += parts[i / kVectors][i % kVectors];
  }

  template <typename T>
  void Finish(const Operands<T>& operands, Sums sums, int64_t first,
              int64_t count) const {
    alignas(64) float rows[kHeight][kThinGroup];
    Pack(Matrix<float>(reinterpret_cast<float*>(sums), 1, kHeight), kHeight,
         count, [&](int64_t row, int64_t i) { return &rows[row][i]; });
    for (int64_t row = 0; row < m_; ++row)
      operands.Finish(row, first, rows[row], count);
  }

  int64_t m_;
  int64_t k_;
  float* lanes_;  // [k][kHeight]
};

template <Words kWords, typename Element, typename T>
void Stream(const MatrixProduct& product, const Operands<T>& operands,
            const Matrix<Element>& a, const Matrix<Element>& b, int64_t k) {
  const auto vectors = static_cast<int>(CeilDiv(product.m(), kLanes));
  VisitConstant<1, 2, 3, 4>(vectors, [&](auto count) {
    StreamedProduct<count(), kWords, Element>(a, product.m(), k)
        .Multiply(b, product.n(), operands);
  });
}

template <typename T>
void MultiplyStreamed(const MatrixProduct& product) {
  const Operands<T> operands(product, {});
  const Matrix<T> b(product.b, 0);
  const int64_t k = product.k();
  if constexpr (kMayPair<T>) {
    if (CanPair(operands.a, b, k)) {
      return Stream<Words::kBFloat16Pairs>(
          product, operands, PairsOfLeft(operands.a), PairsOfRight(b), k / 2);
    }
  }
  Stream<Words::kFloats>(product, operands, operands.a, b, k);
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_MATMUL_STREAMED_H_
