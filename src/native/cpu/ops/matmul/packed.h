#ifndef INFINI_OPS_NATIVE_CPU_OPS_MATMUL_PACKED_H_
#define INFINI_OPS_NATIVE_CPU_OPS_MATMUL_PACKED_H_

// The general product. Threads share blocks of the output. Each widens its
// slices of `a` and `b` into float buffers that stay in its L2 cache, and sums
// in float there. Bound by the multiply-add rate.

#include "native/cpu/ops/matmul/paired.h"
#include "native/cpu/ops/matmul/plain.h"
#include "native/cpu/scratch.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

inline constexpr int kBlockRows = 264;  // A multiple of every `kTileRows`.
inline constexpr int kBlockColumns = 512;
// `b` is packed a strip at a time, which leaves the L2 cache to `a`.
inline constexpr int kStripColumns = 64;
inline constexpr int kBlockDepth = 256;
inline constexpr int kBlockPanels = kBlockColumns / kTileColumns;
// Not a power of two, so that a tile's rows fall into different cache sets.
inline constexpr int kPackedRowStride = kBlockDepth + 16;

struct PackedBlock {
  float a[kBlockRows][kPackedRowStride];
  float b[kStripColumns / kTileColumns][kBlockDepth][kTileColumns];
  float sums[kBlockPanels][kBlockRows][kTileColumns];
};

struct Block {
  int64_t row;
  int64_t column;
  int64_t rows;
  int64_t columns;
};

template <Words kWords, typename T, typename Format>
void SumBlock(const Matrix<T>& a, const Format& b, const Block& block,
              int64_t k, PackedBlock& packed) {
  int64_t first = 0;
  do {  // Once even if `k` is 0, which clears the sums.
    const int64_t depth = Min<int64_t>(kBlockDepth, k - first);
    Pack(a.From(block.row, first), block.rows, depth,
         [&](int64_t row, int64_t i) { return &packed.a[row][i]; });
    for (int64_t strip = 0; strip < block.columns; strip += kStripColumns) {
      const int64_t columns =
          Min<int64_t>(kStripColumns, block.columns - strip);
      const int64_t panels = CeilDiv(columns, kTileColumns);
      if (columns % kTileColumns != 0) {
        // Stale bits there could be subnormal, and slow.
        std::memset(packed.b[panels - 1], 0, depth * sizeof(packed.b[0][0]));
      }
      b.Pack(
          first, block.column + strip, depth, columns,
          [&](int64_t i, uint64_t column) {
            return &packed.b[column / kTileColumns][i][column % kTileColumns];
          });
      for (int64_t panel = 0; panel < panels; ++panel) {
        MultiplyPanel<kPackedRowStride, 1, kWords>(
            packed.a[0], block.rows, packed.b[panel][0], depth, first > 0,
            packed.sums[strip / kTileColumns + panel][0]);
      }
    }
    first += kBlockDepth;
  } while (first < k);
}

template <typename T, typename Format>
void MultiplyBlock(const Operands<T>& operands, const Format& b,
                   const Block& block, int64_t k) {
  PackedBlock& packed = *ThreadScratch<PackedBlock>();
  bool is_summed = false;
  if constexpr (kMayPair<T> && std::is_same_v<Format, Plain<T>>) {
    is_summed = CanPair(operands.a, b.matrix, k);
    if (is_summed) {
      SumBlock<Words::kBFloat16Pairs>(PairsOfLeft(operands.a),
                                      Plain<float>{PairsOfRight(b.matrix)},
                                      block, k / 2, packed);
    }
  }
  if (!is_summed) SumBlock<Words::kFloats>(operands.a, b, block, k, packed);

  const int64_t panels = CeilDiv(block.columns, kTileColumns);

  for (int64_t row = 0; row < block.rows; ++row) {
    for (int64_t panel = 0; panel < panels; ++panel) {
      const int64_t column = panel * kTileColumns;
      operands.Finish(block.row + row, block.column + column,
                      packed.sums[panel][row],
                      Min<int64_t>(kTileColumns, block.columns - column));
    }
  }
}

// The size of equal blocks, no larger than `largest`, that cover `size`.
inline int64_t EvenBlock(int64_t size, int64_t largest, int64_t multiple) {
  return RoundUp(CeilDiv(size, CeilDiv(size, largest)), multiple);
}

template <typename T, typename Format>
void MultiplyPacked(const MatrixProduct& product, const Format& b) {
  const LoopNest<4> batches = product.Batches();
  const int64_t m = product.m();
  const int64_t n = product.n();
  const int64_t k = product.k();
  const int64_t height = EvenBlock(m, kBlockRows, kTileRows);
  const int64_t down = CeilDiv(m, height);
  // Narrower blocks, where that is what it takes to give each thread one.
  const int64_t share =
      CeilDiv(n, CeilDiv(ThreadCount(), batches.count * down));
  const int64_t width =
      EvenBlock(n, Min<int64_t>(share, kBlockColumns), kTileColumns);
  const int64_t across = CeilDiv(n, width);

  const int64_t work = height * width * (k + 1) / kTileColumns;
  ParallelForEach(batches.count * across * down, work, [&](int64_t task) {
    const int64_t row = task % down * height;
    const int64_t column = task / down % across * width;
    const Offsets<4> offsets = batches.At(task / down / across);
    MultiplyBlock(
        Operands<T>(product, offsets), b.At(offsets[MatrixProduct::kB]),
        {row, column, Min(height, m - row), Min(width, n - column)}, k);
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_MATMUL_PACKED_H_
