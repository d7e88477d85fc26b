// Vectors of a tile's scales, zero points and minimums, as floats.

#ifndef INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_TERMS_H_
#define INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_TERMS_H_

#include "native/cpu/ops/quantization/codes.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

INFINI_OPS_INLINE IntVec LoadSignedBytes(const void* bytes) {
  ByteVec narrow;
  std::memcpy(&narrow, bytes, sizeof(narrow));
#if defined(__AVX512F__)
  return BitCast<IntVec>(
      _mm512_maskz_cvtepi8_epi32(0xffff, BitCast<__m128i>(narrow)));
#elif defined(__AVX2__)
  return BitCast<IntVec>(
      _mm256_cvtepi8_epi32(_mm_cvtsi64_si128(BitCast<int64_t>(narrow))));
#else
  return __builtin_convertvector(narrow, IntVec);
#endif
}

template <typename T>
INFINI_OPS_INLINE Vec LoadTerms(const T* terms) {
  if constexpr (std::is_same_v<T, int8_t>) {
    return __builtin_convertvector(LoadSignedBytes(terms), Vec);
  } else if constexpr (std::is_same_v<T, uint8_t>) {
    return __builtin_convertvector(LoadSignedBytes(terms) & 255, Vec);
  } else {
    return Load(terms);
  }
}

template <typename Scale>
INFINI_OPS_INLINE Vec LoadScales(const Scale* scales) {
  if constexpr (std::is_same_v<Scale, uint8_t>) {
    const IntVec exponents = LoadSignedBytes(scales) & 255;
    return exponents == 0 ? Splat(0x1p-127F) : BitCast<Vec>(exponents << 23);
  } else {
    return LoadTerms(scales);
  }
}

// Loads a column of a tile's terms, and asks for those that will follow later.
template <typename T>
INFINI_OPS_INLINE const T* ColumnOf(const void* terms, int64_t index) {
  constexpr int kColumnsAhead = 64;
  const T* const column = static_cast<const T*>(terms) + index;
  Prefetch(column + kColumnsAhead * kTileHeight);
  return column;
}

template <typename Scale, typename Body>
[[gnu::flatten]] void ForEachTermsOf(const WeightTile& tile, int64_t place,
                                     int64_t length, int block, Body body) {
  constexpr bool kHasSuperBlocks = std::is_same_v<Scale, int8_t>;
  const PackedWeight weight = tile.weight;  // No store can change a copy.
  const Vec excess = Splat(ExcessOf(weight.type));
  int64_t index = tile.first_row * weight.groups +
                  place / weight.padded_group * kTileHeight;
  int64_t within = place % weight.padded_group;
  const int64_t end = place + length;
  for (int64_t i = 0; place < end; ++i, place += block) {
    const int64_t outer =
        tile.first_row * weight.scales_in_row +
        (kHasSuperBlocks ? weight.SuperColumn(place) * kTileHeight : 0);
    const Scale* const scales =
        ColumnOf<Scale>(weight.scales.floats.data, index);
#pragma GCC unroll 4
    for (int lane = 0; lane < kTileHeight; lane += kLanes) {
      const auto super_scales = [&](int column) {
        return Load(ColumnOf<Float16>(weight.row_scales, outer) +
                    column * kTileHeight + lane);
      };
      const auto shifts = [&](auto type) {
        return LoadTerms(ColumnOf<decltype(type)>(weight.shifts, index) + lane);
      };
      Vec scale = LoadScales(scales + lane);
      if constexpr (kHasSuperBlocks) {
        scale *= super_scales(0);
      } else if (weight.scales_in_row > 0) {
        scale *= Load(static_cast<float*>(weight.row_scales) + outer + lane);
      }
      if (weight.shift == Shift::kNone) {
        body(i, lane, excess, scale, Vec{});
      } else if (weight.shift == Shift::kScaledMinimum) {
        body(i, lane, Vec{}, scale, -super_scales(1) * shifts(uint8_t{}));
      } else if (weight.shift == Shift::kZeroPoint) {
        body(i, lane, excess + shifts(int8_t{}), scale, Vec{});
      } else {
        body(i, lane, Vec{}, scale, shifts(Float16{}));
      }
    }
    within += block;
    if (within < weight.padded_group) continue;
    within = 0;
    index += kTileHeight;
  }
}

// Calls `body(i, first_lane, zero, scale, minimum)` with the `GroupTerms` of
// the `i`th block of `length` codes from `place` on. Groups are of whole
// blocks.
template <typename Body>
void ForEachTerms(const WeightTile& tile, int64_t place, int64_t length,
                  int block, Body body) {
  VisitType(ScaleTypes{}, tile.weight.scales.floats.dtype, [&](auto type) {
    ForEachTermsOf<decltype(type)>(tile, place, length, block, body);
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_TERMS_H_
