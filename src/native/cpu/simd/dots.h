#ifndef INFINI_OPS_NATIVE_CPU_SIMD_DOTS_H_
#define INFINI_OPS_NATIVE_CPU_SIMD_DOTS_H_

// The dot products of a few float rows with vectors that are read where they
// lie. A product's bits do not depend on the tile that it falls in.

#include "native/cpu/isa.h"
#include "native/cpu/simd/pairs.h"
#include "native/cpu/simd/tiles.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

struct FloatRows {
  float* Row(int64_t row) const { return data + row * stride; }

  float* data;
  int64_t stride;
};

// While each of `now` is read, its counterpart in `upcoming` is fetched.
template <typename T>
struct Vectors {
  Vectors From(int64_t first) const { return {now + first, upcoming + first}; }

  const T* const* now;
  const T* const* upcoming;
};

template <int kRows, int kColumns, typename T>
[[gnu::flatten]] void DotTile(FloatRows rows, Vectors<T> columns,
                              int64_t spacing, int64_t length, FloatRows dots) {
  // The ends come first: a call among the sums would cost them their registers.
  const int64_t whole = length / kPairLength * kPairLength;
  Vec ends[kColumns][2];
  for (int column = 0; column < kColumns && whole < length; ++column) {
    const Run<const T> end{columns.now[column * spacing] + whole, 1};
    ForEachChunk(length - whole, true, [&](auto chunk) {
      ends[column][chunk.first / kLanes] = Load(end, chunk);
    });
  }
  const float* starts[kRows];
#pragma GCC unroll 8
  for (int row = 0; row < kRows; ++row) starts[row] = rows.Row(row);
  Vec sums[kRows][kColumns];
#pragma GCC unroll 32
  for (int i = 0; i < kRows * kColumns; ++i)
    sums[i / kColumns][i % kColumns] = Vec{};
  Vec x[kColumns] = {};
  const auto add = [&](int64_t first, auto load)
      __attribute__((always_inline)) {
#pragma GCC unroll 8
    for (int column = 0; column < kColumns; ++column) x[column] = load(column);
#pragma GCC unroll 8
    for (int row = 0; row < kRows; ++row) {
      const Vec factor = Load(starts[row] + first);
#pragma GCC unroll 8
      for (int column = 0; column < kColumns; ++column) {
        sums[row][column] = MulAddInPlace(factor, x[column], sums[row][column]);
      }
    }
  };
  const T* now[kColumns];
  const T* upcoming[kColumns];
#pragma GCC unroll 8
  for (int column = 0; column < kColumns; ++column) {
    now[column] = columns.now[column * spacing];
    upcoming[column] = columns.upcoming[column * spacing];
  }
  const auto add_chunk = [&](auto chunk) __attribute__((always_inline)) {
    add(chunk.first, [&](int column) {
      return LoadNext(x[column], Run<const T>{now[column], 1}, chunk);
    });
    // There are no registers to keep loads in from one chunk to the next.
#pragma GCC unroll 8
    for (int column = 0; column < kColumns; ++column)
      asm("" : "+r"(now[column]));
  };
  WalkPairs(whole, upcoming, add_chunk);
  if (whole < length) add(whole, [&](int column) { return ends[column][0]; });
  if (whole + kLanes < length)
    add(whole + kLanes, [&](int column) { return ends[column][1]; });
#pragma GCC unroll 8
  for (int row = 0; row < kRows; ++row) {
#pragma GCC unroll 8
    for (int column = 0; column < kColumns; ++column) {
      dots.Row(row)[column * spacing] = SumOf(sums[row][column]);
    }
  }
}

// A tile's columns come from different parts of the list. Where neighbours lie
// end to end, that makes several long streams, which memory serves fastest.
template <int kHeight, int kWidth, typename T>
void DotTiles(FloatRows rows, int64_t row_count, Vectors<T> columns,
              int64_t column_count, int64_t length, FloatRows dots) {
  const auto take = [&](auto width, int64_t column, int64_t spacing) {
    ForEachGroup<kHeight>(row_count, [&](int64_t row, auto height) {
      DotTile<height(), decltype(width)::value>(
          {rows.Row(row), rows.stride}, columns.From(column), spacing, length,
          {dots.Row(row) + column, dots.stride});
    });
  };
  const int64_t spacing = column_count / kWidth;
  for (int64_t column = 0; column < spacing; ++column) {
    take(std::integral_constant<int, kWidth>(), column, spacing);
  }
  for (int64_t column = spacing * kWidth; column < column_count; ++column) {
    take(std::integral_constant<int, 1>(), column, 0);
  }
}

// The sums of two columns keep up with memory, though not with a cache, if a
// line is at most a pair of vectors.
template <typename T>
bool TakesFewStreams(int64_t row_count) {
  return kLineOf<T> <= kPairLength && row_count == 1 && PrefersFewStreams();
}

// `rows` come from `WidenInPairs<T>`.
template <typename T>
void Dots(FloatRows rows, int64_t row_count, Vectors<T> columns,
          int64_t column_count, int64_t length, FloatRows dots) {
  // As wide as the registers allow. Four rows by three take all of AVX2's.
  constexpr int kWidthOfFour = kLanes == 8 ? 3 : kRegisters / 8;
  const auto tiles = TakesFewStreams<T>(row_count) ? DotTiles<1, 2, T>
                     : row_count == 1              ? DotTiles<1, 6, T>
                     : row_count == 2              ? DotTiles<2, 4, T>
                                      : DotTiles<4, kWidthOfFour, T>;
  tiles(rows, row_count, columns, column_count, length, dots);
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_SIMD_DOTS_H_
