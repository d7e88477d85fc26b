#ifndef INFINI_OPS_NATIVE_CPU_SIMD_CONVERT_H_
#define INFINI_OPS_NATIVE_CPU_SIMD_CONVERT_H_

// Loads widen to float and stores narrow, rounding to nearest even.

#include <cstring>
#include <type_traits>

#include "core/small_float.h"
#include "native/cpu/simd/vec.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

using HalfVec = uint16_t __attribute__((vector_size(2 * kLanes)));

using ByteVec = int8_t __attribute__((vector_size(kLanes)));

// The bits of `kLanes` elements of type `T`.
template <typename T>
struct Lanes {
  std::conditional_t<sizeof(T) == 4, Vec,
                     std::conditional_t<sizeof(T) == 2, HalfVec, ByteVec>>
      bits;
};

INFINI_OPS_INLINE BitsVec ZeroExtend(HalfVec x) {
#if defined(__AVX512F__)
  return BitCast<BitsVec>(
      _mm512_maskz_cvtepu16_epi32(0xffff, BitCast<__m256i>(x)));
#elif defined(__AVX2__)
  return BitCast<BitsVec>(_mm256_cvtepu16_epi32(BitCast<__m128i>(x)));
#else
  return __builtin_convertvector(x, BitsVec);
#endif
}

// Each lane must fit 16 bits.
INFINI_OPS_INLINE HalfVec Truncate(BitsVec x) {
#if defined(__AVX2__) && !defined(__AVX512F__)
  const auto wide = BitCast<__m256i>(x);
  return BitCast<HalfVec>(_mm_packus_epi32(_mm256_castsi256_si128(wide),
                                           _mm256_extracti128_si256(wide, 1)));
#else
  return __builtin_convertvector(x, HalfVec);
#endif
}

INFINI_OPS_INLINE Vec Widen(Lanes<float> x) { return x.bits; }

INFINI_OPS_INLINE Vec Widen(Lanes<BFloat16> x) {
  return BitCast<Vec>(ZeroExtend(x.bits) << 16);
}

INFINI_OPS_INLINE Vec Widen(Lanes<Float16> x) {
#if defined(__AVX512F__)
  return _mm512_maskz_cvtph_ps(0xffff, BitCast<__m256i>(x.bits));
#elif defined(__AVX2__)
  return _mm256_cvtph_ps(BitCast<__m128i>(x.bits));
#elif defined(__aarch64__)
  return vcvt_f32_f16(BitCast<float16x4_t>(x.bits));
#else
  Vec wide;
  for (int i = 0; i < kLanes; ++i) {
    wide[i] = Convert<float>(BitCast<Float16>(uint16_t{x.bits[i]}));
  }
  return wide;
#endif
}

INFINI_OPS_INLINE HalfVec SignExtend(ByteVec x) {
#if defined(__AVX512F__)
  return BitCast<HalfVec>(_mm256_cvtepi8_epi16(BitCast<__m128i>(x)));
#elif defined(__AVX2__)
  return BitCast<HalfVec>(
      _mm_cvtepi8_epi16(_mm_cvtsi64_si128(BitCast<int64_t>(x))));
#else
  return __builtin_convertvector(x, HalfVec);
#endif
}

// It is the upper half of a float16.
INFINI_OPS_INLINE Vec Widen(Lanes<Float8E5M2> x) {
  return Widen(Lanes<Float16>{SignExtend(x.bits) << 8});
}

// From sign-extended e4m3 to a float16 that is 256 times too small. Shifted,
// bit 14 repeats the sign; only NaN's fields carry into it, and so leave it
// set.
template <typename Halves>
INFINI_OPS_INLINE Halves MoveE4M3(Halves extended) {
  const Halves moved = extended << 7;
  return moved ^ ((moved + 0x80) & 0x4000);
}

INFINI_OPS_INLINE Vec Widen(Lanes<Float8E4M3> x) {
  return Widen(Lanes<Float16>{MoveE4M3(SignExtend(x.bits))}) * 256;
}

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

INFINI_OPS_INLINE Vec Widen(Lanes<int8_t> x) {
  return __builtin_convertvector(LoadSignedBytes(&x.bits), Vec);
}

INFINI_OPS_INLINE ByteVec LowBytes(BitsVec x) {
#if defined(__AVX2__) && !defined(__AVX512F__)
  const auto halves = BitCast<__m128i>(Truncate(x & 0xffU));
  return BitCast<ByteVec>(_mm_cvtsi128_si64(_mm_packus_epi16(halves, halves)));
#else
  return __builtin_convertvector(x, ByteVec);
#endif
}

// Each lane must be NaN, or within 448 of zero.
INFINI_OPS_INLINE ByteVec NarrowToE4M3(Vec x) {
  const Vec magnitude = Abs(x);
  const auto bits = BitCast<BitsVec>(magnitude);
  const BitsVec normal =
      (bits - (120U << 23) + 0x7ffffU + (bits >> 20 & 1U)) >> 20;
  // The addition rounds to the subnormals' spacing, and leaves their count.
  const auto subnormal = BitCast<BitsVec>(magnitude + 0x1p14F);
  const BitsVec code = magnitude < 0x1p-6F ? subnormal : normal;
  return LowBytes(((code | BitCast<BitsVec>(x != x)) & 0x7fU) |
                  BitCast<BitsVec>(x) >> 31 << 7);
}

// The types of one byte take only what lies in their range, and NaN, which is 0
// in int8.
template <typename T>
INFINI_OPS_INLINE Lanes<T> Narrow(Vec x) {
  if constexpr (std::is_same_v<T, float>) {
    return {x};
  } else if constexpr (std::is_same_v<T, Float8E4M3>) {
    return {NarrowToE4M3(x)};
  } else if constexpr (std::is_same_v<T, int8_t>) {
    // The addition rounds, and leaves the integer in the low bits.
    return {
        LowBytes(BitCast<BitsVec>(x + 0x1.8p23F) & BitCast<BitsVec>(x == x))};
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    const auto bits = BitCast<BitsVec>(x);
    const BitsVec rounded = bits + 0x7fffU + (bits >> 16 & 1U);
    // All ones is a NaN.
    return {Truncate((rounded | BitCast<BitsVec>(x != x)) >> 16)};
  } else {
#if defined(__AVX512F__)
    return {BitCast<HalfVec>(
        _mm512_maskz_cvtps_ph(0xffff, x, _MM_FROUND_TO_NEAREST_INT))};
#elif defined(__AVX2__)
    return {BitCast<HalfVec>(_mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT))};
#elif defined(__aarch64__)
    return {BitCast<HalfVec>(vcvt_f16_f32(x))};
#else
    HalfVec narrow;
    for (int i = 0; i < kLanes; ++i) narrow[i] = Float16(x[i]).bits;
    return {narrow};
#endif
  }
}

template <typename T>
INFINI_OPS_INLINE Vec Load(const T* data) {
  Lanes<T> lanes;
  std::memcpy(&lanes.bits, data, sizeof(lanes.bits));
  return Widen(lanes);
}

// A streamed store bypasses the cache, and so does not first read the line that
// it overwrites. It must be aligned to `kLanes` elements.
template <bool kStreams = false, typename T>
INFINI_OPS_INLINE void Store(Vec x, T* data) {
  const Lanes<T> lanes = Narrow<T>(x);
#ifdef __AVX2__
  if constexpr (kStreams) {
    asm("vmovntps %1, %0"
        : "=m"(*reinterpret_cast<char(*)[sizeof(lanes)]>(data))
        : "v"(lanes.bits));
    return;
  }
#endif
  std::memcpy(static_cast<void*>(data), &lanes.bits, sizeof(lanes.bits));
}

// Makes this thread's streamed stores visible before its later ones.
INFINI_OPS_INLINE void FinishStreaming() {
#ifdef __AVX2__
  _mm_sfence();
#endif
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_SIMD_CONVERT_H_
