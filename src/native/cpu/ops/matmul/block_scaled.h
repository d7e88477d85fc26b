// The products' format for a right factor of int8 or e4m3 with scales by block.

#ifndef INFINI_OPS_NATIVE_CPU_OPS_MATMUL_BLOCK_SCALED_H_
#define INFINI_OPS_NATIVE_CPU_OPS_MATMUL_BLOCK_SCALED_H_

#include "native/cpu/ops/matmul/packed.h"
#include "native/cpu/ops/matmul/thin.h"
#include "ops/matmul/scale_terms.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

// Of the columns from `first` on.
struct ColumnScales {
  ColumnScales(const ScaleTerms& terms, int64_t first)
      : scales(terms.of_b, 0),
        first(first),
        shift(__builtin_ctz(terms.columns_per_scale)) {}

  float At(int64_t block, int64_t column) const {
    return *scales.From(block, (first + column) >> shift).data;
  }

  Matrix<float> scales;
  int64_t first;
  int shift;
};

template <typename Code>
struct BlockScaledCodes {
  static_assert(kBlockDepth % kScaleBlock == 0);
  static constexpr int kStreams = 4;

  const BlockScaledCodes& At(int64_t /*batch_offset*/) const { return *this; }

  static void PrepareRow(Run<float> row, int64_t depth, float* to) {
    Plain<Code>::PrepareRow(row, depth, to);
  }

  // `dots` starts as zeros.
  void Dots(FloatRows rows, int64_t row_count, int64_t first, int64_t count,
            int64_t depth, FloatRows dots) const {
    const int64_t blocks = depth / kScaleBlock;
    if (const int64_t whole = blocks * kScaleBlock; whole < depth) {
      Plain<Code>{codes.matrix.From(whole, 0)}.Dots(
          {rows.data + whole, rows.stride}, row_count, first, count,
          depth - whole, dots);
      for (int64_t row = 0; row < row_count; ++row) {
        for (int64_t i = 0; i < count; ++i)
          dots.Row(row)[i] *= scales.At(blocks, first + i);
      }
    }
    // As in `DotTiles`, a tile's columns lie apart, and make long streams.
    const int64_t spacing = CeilDiv(count, kStreams);
    for (int64_t start = 0; start < spacing; ++start) {
      int64_t columns[kStreams];  // A short tile repeats the last.
      for (int i = 0; i < kStreams; ++i)
        columns[i] = first + Min(start + i * spacing, count - 1);
      ForEachGroup<kRegisters / 8>(row_count, [&](int64_t row, auto height) {
        Vec sums[height()][kStreams] = {};
        AddBlocks({rows.Row(row), rows.stride}, columns, blocks, sums);
        for (int j = 0; j < height(); ++j) {
          for (int i = 0; i < kStreams && start + i * spacing < count; ++i)
            dots.Row(row + j)[start + i * spacing] += SumOf(sums[j][i]);
        }
      });
    }
  }

  template <int kRows>
  INFINI_OPS_INLINE void AddBlocks(FloatRows rows,
                                   const int64_t (&columns)[kStreams],
                                   int64_t blocks,
                                   Vec (&sums)[kRows][kStreams]) const {
    for (int64_t block = 0; block < blocks; ++block) {
      const int64_t start = block * kScaleBlock;
#pragma GCC unroll 4
      for (int i = 0; i < kStreams; ++i) {
        const Code* const data = codes.matrix.From(0, columns[i]).data + start;
        Prefetch<kScaleBlock>(data + 3 * int64_t{kScaleBlock});
        Vec parts[kRows] = {};
#pragma GCC unroll 8
        for (int lane = 0; lane < kScaleBlock; lane += kLanes) {
          const Vec x = Load(data + lane);
#pragma GCC unroll 4
          for (int j = 0; j < kRows; ++j)
            parts[j] = MulAdd(Load(rows.Row(j) + start + lane), x, parts[j]);
        }
        const Vec scale = Splat(scales.At(block, columns[i]));
#pragma GCC unroll 4
        for (int j = 0; j < kRows; ++j)
          sums[j][i] = MulAdd(parts[j], scale, sums[j][i]);
      }
    }
  }

  template <typename Place>
  void Pack(int64_t first, int64_t column, int64_t depth, int64_t columns,
            Place place) const {
    codes.Pack(first, column, depth, columns, place);
    for (int64_t start = 0; start < depth; start += kScaleBlock) {
      for (int64_t left = 0; left < columns; left += kLanes) {
        Vec factors{};
        for (int i = 0; i < Min<int64_t>(kLanes, columns - left); ++i)
          factors[i] =
              scales.At((first + start) / kScaleBlock, column + left + i);
        for (int64_t i = start; i < Min(start + kScaleBlock, depth); ++i)
          Store(Load(place(i, left)) * factors, place(i, left));
      }
    }
  }

  Plain<Code> codes;
  ColumnScales scales;
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_MATMUL_BLOCK_SCALED_H_
