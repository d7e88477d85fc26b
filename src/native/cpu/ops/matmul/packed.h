#ifndef INFINI_OPS_NATIVE_CPU_OPS_MATMUL_PACKED_H_
#define INFINI_OPS_NATIVE_CPU_OPS_MATMUL_PACKED_H_

// The general product. Threads share blocks of the output. Each widens its
// slices of `a` and `b` into float buffers that stay in its L2 cache, and sums
// in float there. Bound by the multiply-add rate.

#include "native/cpu/isa.h"
#include "native/cpu/ops/matmul/matrix.h"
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

// Widens a matrix, with `place(row, column)` giving the address of each vector.
// Rows are padded with zeros to whole vectors.
template <typename T, typename Place>
void Pack(const Matrix<T>& from, int64_t rows, int64_t columns, Place place) {
  // Slices are too short for the hardware to fetch ahead.
  constexpr int kRowsAhead = 6;
  // Squares of a column-major matrix are loaded along columns and transposed.
  const bool transposes = from.row_stride == 1 && from.column_stride != 1;
  const int64_t square_rows = transposes ? rows / kLanes * kLanes : 0;
  for (int64_t column = 0; column < columns && transposes; column += kLanes) {
    for (int64_t row = 0; row < square_rows; row += kLanes) {
      Vec square[kLanes];
#pragma GCC unroll 16
      for (int i = 0; i < kLanes; ++i) {
        const T* const data = from.From(row, column + i).data;
        if (row % kLineOf<T> == 0) Prefetch(data + kLanes * from.column_stride);
        square[i] = column + i < columns ? Load(data) : Vec{};
      }
      Transpose(square);
#pragma GCC unroll 16
      for (int i = 0; i < kLanes; ++i) Store(square[i], place(row + i, column));
    }
  }
  for (int64_t row = square_rows; row < rows; ++row) {
    const Run<T> run = from.Row(row);
    for (int64_t i = 0; i < columns; i += kLineOf<T>)
      Prefetch(&from.Row(row + kRowsAhead)[i]);
    ForEachChunk(columns, AreDense(run), [=](auto chunk) {
      Store(Load(run, chunk), place(row, chunk.first));
    });
  }
}

struct Block {
  int64_t row;
  int64_t column;
  int64_t rows;
  int64_t columns;
};

template <Words kWords, typename T>
void SumBlock(const Matrix<T>& a, const Matrix<T>& b, const Block& block,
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
      Pack(b.From(first, block.column + strip), depth, columns,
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

// Where neighbours along `k` make aligned words, those are packed as they are.
inline bool TrySumPairs(const Operands<BFloat16>& operands, const Block& block,
                        int64_t k, PackedBlock& packed) {
  const Matrix<BFloat16>& a = operands.a;
  const Matrix<BFloat16>& b = operands.b;
  const uintptr_t addresses =
      reinterpret_cast<uintptr_t>(a.data) | reinterpret_cast<uintptr_t>(b.data);
  if (!HasPairProducts() || a.column_stride != 1 || b.row_stride != 1 ||
      addresses % 4 != 0 || (k | a.row_stride | b.column_stride) % 2 != 0) {
    return false;
  }
  SumBlock<Words::kBFloat16Pairs, float>(
      {reinterpret_cast<float*>(a.data), a.row_stride / 2, 1},
      {reinterpret_cast<float*>(b.data), 1, b.column_stride / 2}, block, k / 2,
      packed);
  return true;
}

template <typename T>
void MultiplyBlock(const Operands<T>& operands, const Block& block, int64_t k) {
  PackedBlock& packed = *ThreadScratch<PackedBlock>();
  bool is_summed = false;
  if constexpr (std::is_same_v<T, BFloat16> && kLanes == 16)
    is_summed = TrySumPairs(operands, block, k, packed);
  if (!is_summed)
    SumBlock<Words::kFloats>(operands.a, operands.b, block, k, packed);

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

template <typename T>
void MultiplyPacked(const MatrixProduct& product) {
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
    MultiplyBlock(Operands<T>(product, batches.At(task / down / across)),
                  {row, column, Min(height, m - row), Min(width, n - column)},
                  k);
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_MATMUL_PACKED_H_
