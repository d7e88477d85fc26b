#ifndef INFINI_OPS_NATIVE_CPU_SIMD_TILES_H_
#define INFINI_OPS_NATIVE_CPU_SIMD_TILES_H_

// The register tiles that matrix products and attention are made of.

#include <type_traits>

#include "native/cpu/simd/chunks.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

// A tile of `kTileRows` by two vectors takes three quarters of the registers.
inline constexpr int kTileRows = kRegisters * 3 / 8;
inline constexpr int kTileColumns = 2 * kLanes;

// Covers `count` items with groups whose size is a compile-time constant:
// `body(first, size)`, with sizes of `kLargest` and then ever smaller ones.
template <int kLargest, typename Body>
INFINI_OPS_INLINE void ForEachGroup(int64_t count, const Body& body,
                                    int64_t first = 0) {
  for (; first + kLargest <= count; first += kLargest) {
    body(first, std::integral_constant<int, kLargest>());
  }
  if constexpr (kLargest > 1) {
    constexpr int kNext = kLargest > 8 ? 8 : kLargest > 4 ? 4 : kLargest / 2;
    ForEachGroup<kNext>(count, body, first);
  }
}

// What the 32-bit words of a product's operands hold.
enum class Words { kFloats, kBFloat16Pairs };

// Pairs need `HasPairProducts`, and double the rate.
template <Words kWords>
INFINI_OPS_INLINE Vec AddProducts(Vec a, Vec b, Vec sums) {
  if constexpr (kWords == Words::kFloats) return MulAdd(a, b, sums);
#ifdef __AVX512F__
  asm("vdpbf16ps %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
#endif
  return sums;
}

// tile = (tile or 0) + a * panel. Element (row, i) of `a` is at
// `row * kRowStride + i * kDepthStride`; `tile` and `panel` have rows of
// `kTileColumns`.
template <int kRows, int kRowStride, int kDepthStride, Words kWords>
void MultiplyTile(const float* a, const float* panel, int64_t depth,
                  bool accumulates, float* tile) {
  Vec sums[kRows][2];
#pragma GCC unroll 16
  for (int64_t row = 0; row < kRows; ++row) {
    sums[row][0] = accumulates ? Load(tile + row * kTileColumns) : Vec{};
    sums[row][1] =
        accumulates ? Load(tile + row * kTileColumns + kLanes) : Vec{};
  }
#pragma GCC unroll 4
  for (int64_t i = 0; i < depth;
       ++i, a += kDepthStride, panel += kTileColumns) {
    const Vec left = Load(panel);
    const Vec right = Load(panel + kLanes);
#pragma GCC unroll 16
    for (int64_t row = 0; row < kRows; ++row) {
      const Vec factor = Splat(a[row * kRowStride]);
      sums[row][0] = AddProducts<kWords>(factor, left, sums[row][0]);
      sums[row][1] = AddProducts<kWords>(factor, right, sums[row][1]);
    }
  }
#pragma GCC unroll 16
  for (int64_t row = 0; row < kRows; ++row) {
    Store(sums[row][0], tile + row * kTileColumns);
    Store(sums[row][1], tile + row * kTileColumns + kLanes);
  }
}

// The same for any number of rows.
template <int kRowStride, int kDepthStride, Words kWords = Words::kFloats>
void MultiplyPanel(const float* a, int64_t rows, const float* panel,
                   int64_t depth, bool accumulates, float* tiles) {
  ForEachGroup<kTileRows>(rows, [&](int64_t row, auto size) {
    MultiplyTile<size(), kRowStride, kDepthStride, kWords>(
        a + row * kRowStride, panel, depth, accumulates,
        tiles + row * kTileColumns);
  });
}

// The dot products of `kRows` float rows with `kColumns` vectors that are read
// where they lie. `rows` are padded with zeros to whole vectors.
template <int kRows, int kColumns, typename T>
INFINI_OPS_INLINE void DotTile(const float* rows, int64_t row_stride,
                               const T* const* columns, int64_t length,
                               float* dots, int64_t dots_stride) {
  Vec sums[kRows][kColumns] = {};
  ForEachChunk(length, true, [&](auto chunk) {
#pragma GCC unroll 8
    for (int column = 0; column < kColumns; ++column) {
      const Vec x = Load(Run<const T>{columns[column], 1}, chunk);
#pragma GCC unroll 8
      for (int row = 0; row < kRows; ++row) {
        sums[row][column] = MulAdd(Load(rows + row * row_stride + chunk.first),
                                   x, sums[row][column]);
      }
    }
  });
#pragma GCC unroll 8
  for (int row = 0; row < kRows; ++row) {
#pragma GCC unroll 8
    for (int column = 0; column < kColumns; ++column) {
      dots[row * dots_stride + column] = SumOf(sums[row][column]);
    }
  }
}

// The same for any numbers of rows and columns.
template <typename T>
void Dots(const float* rows, int64_t row_count, int64_t row_stride,
          const T* const* columns, int64_t column_count, int64_t length,
          float* dots, int64_t dots_stride) {
  ForEachGroup<4>(column_count, [&](int64_t column, auto width) {
    ForEachGroup<kRegisters / 8>(row_count, [&](int64_t row, auto height) {
      DotTile<height(), decltype(width)::value>(
          rows + row * row_stride, row_stride, columns + column, length,
          dots + row * dots_stride + column, dots_stride);
    });
  });
}

// Widens a run, and pads it with zeros to whole vectors.
template <typename T>
void WidenRun(Run<T> from, int64_t length, float* to) {
  ForEachChunk(length, AreDense(from),
               [=](auto chunk) { Store(Load(from, chunk), to + chunk.first); });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_SIMD_TILES_H_
