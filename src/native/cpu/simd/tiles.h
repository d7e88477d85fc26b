#ifndef INFINI_OPS_NATIVE_CPU_SIMD_TILES_H_
#define INFINI_OPS_NATIVE_CPU_SIMD_TILES_H_

// The register tiles that matrix products and attention are made of.

#include <type_traits>

#include "native/cpu/simd/chunks.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

// A tile of `kTileRows` by two vectors takes three quarters of the registers.
inline constexpr int kTileRows = kRegisters * 3 / 8;
inline constexpr int kTileColumns = 2 * kLanes;

// Calls `visitor` with `value`, which is one of `kValues`, as a constant.
template <auto... kValues, typename Enum, typename Visitor>
void VisitConstant(Enum value, Visitor visitor) {
  ((value == kValues ? visitor(std::integral_constant<Enum, kValues>())
                     : void()),
   ...);
}

// Covers `count` items with groups whose size is a compile-time constant:
// `body(first, size)`, with sizes of `kLargest` and then ever smaller ones.
template <int kLargest, typename Body>
INFINI_OPS_INLINE void ForEachGroup(int64_t count, const Body& body,
                                    int64_t first = 0) {
  for (; first + kLargest <= count; first += kLargest) {
    body(first, std::integral_constant<int, kLargest>());
  }
  if constexpr (kLargest > 1) {
    constexpr int kNext = kLargest > 8 ? 8 : kLargest > 4 ? 4 : kLargest - 1;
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
// `kTileColumns`. With `kIsHalf`, only their left halves take part.
template <int kRows, int kRowStride, int kDepthStride, Words kWords,
          bool kIsHalf = false>
void MultiplyTile(const float* a, const float* panel, int64_t depth,
                  bool accumulates, float* tile) {
  Vec sums[kRows][2];
#pragma GCC unroll 16
  for (int64_t row = 0; row < kRows; ++row) {
    sums[row][0] = sums[row][1] = Vec{};
  }
  Prefetch<kRows * kTileColumns>(tile);
#pragma GCC unroll 4
  for (int64_t i = 0; i < depth;
       ++i, a += kDepthStride, panel += kTileColumns) {
    const Vec left = Load(panel);
    const Vec right = Load(panel + kLanes);
#pragma GCC unroll 16
    for (int64_t row = 0; row < kRows; ++row) {
      const Vec factor = Splat(a[row * kRowStride]);
      sums[row][0] = AddProducts<kWords>(factor, left, sums[row][0]);
      if constexpr (!kIsHalf)
        sums[row][1] = AddProducts<kWords>(factor, right, sums[row][1]);
    }
  }
#pragma GCC unroll 16
  for (int64_t row = 0; row < kRows; ++row) {
    float* const to = tile + row * kTileColumns;
    Store(accumulates ? sums[row][0] + Load(to) : sums[row][0], to);
    if constexpr (kIsHalf) continue;
    Store(accumulates ? sums[row][1] + Load(to + kLanes) : sums[row][1],
          to + kLanes);
  }
}

// The same for any number of rows.
template <int kRowStride, int kDepthStride, Words kWords = Words::kFloats,
          bool kIsHalf = false>
void MultiplyPanel(const float* a, int64_t rows, const float* panel,
                   int64_t depth, bool accumulates, float* tiles) {
  ForEachGroup<kTileRows>(rows, [&](int64_t row, auto size) {
    MultiplyTile<size(), kRowStride, kDepthStride, kWords, kIsHalf>(
        a + row * kRowStride, panel, depth, accumulates,
        tiles + row * kTileColumns);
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
