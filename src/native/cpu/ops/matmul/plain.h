// The products' format for a right factor whose elements are its values.
//
// A format gives `At(batch_offset)`; for thin products `PrepareRow` and `Dots`;
// and for packed ones `Pack`.

#ifndef INFINI_OPS_NATIVE_CPU_OPS_MATMUL_PLAIN_H_
#define INFINI_OPS_NATIVE_CPU_OPS_MATMUL_PLAIN_H_

#include "native/cpu/ops/matmul/matrix.h"
#include "native/cpu/simd/dots.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

// The most that `Dots` is asked for at once.
inline constexpr int kMostDotColumns = 192;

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

template <typename T>
struct Plain {
  Plain At(int64_t batch_offset) const {
    return {
        {matrix.data + batch_offset, matrix.row_stride, matrix.column_stride}};
  }

  // Widens a row of the left factor, in the order that `Dots` reads it.
  template <typename Left>
  static void PrepareRow(Run<Left> row, int64_t depth, float* to) {
    WidenInPairs<T>(row, depth, to);
  }

  // With `count` columns from `first` on, which must be contiguous.
  void Dots(FloatRows rows, int64_t row_count, int64_t first, int64_t count,
            int64_t depth, FloatRows dots) const {
    const int64_t lines_ahead = TakesFewStreams<T>(row_count) ? 32 : 6;
    const T* columns[kMostDotColumns];
    const T* upcoming[kMostDotColumns];
    for (int64_t i = 0; i < count; ++i) {
      columns[i] = matrix.From(0, first + i).data;
      upcoming[i] = columns[i] + lines_ahead * kLineOf<T>;
    }
    INFINI_OPS_ISA::Dots<T>(rows, row_count, {columns, upcoming}, count, depth,
                            dots);
  }

  // Widens the part whose first element is (first, column).
  template <typename Place>
  void Pack(int64_t first, int64_t column, int64_t depth, int64_t columns,
            Place place) const {
    INFINI_OPS_ISA::Pack(matrix.From(first, column), depth, columns, place);
  }

  Matrix<T> matrix;
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_MATMUL_PLAIN_H_
