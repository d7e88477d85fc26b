#ifndef INFINI_OPS_NATIVE_CPU_SIMD_BYTES_H_
#define INFINI_OPS_NATIVE_CPU_SIMD_BYTES_H_

// Integer dot products of the four bytes in each lane. Inputs are from -127 to
// 127. Codes are any int8 if `kSigned`, and otherwise from 0 to 127.

#include "native/cpu/simd/convert.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

using ShortVec = int16_t __attribute__((vector_size(4 * kLanes)));

// Keeps GCC from regrouping an unrolled integer sum, which would spill it.
template <typename Vector>
INFINI_OPS_INLINE Vector Settled(Vector x) {
#if defined(__x86_64__)
  asm volatile("" : "+v"(x));
#elif defined(__aarch64__)
  asm volatile("" : "+w"(x));
#endif
  return x;
}

// The sum of the products in each half of a lane.
template <bool kSigned>
INFINI_OPS_INLINE ShortVec PairProducts(BitsVec codes, BitsVec inputs) {
  // x86 wants unsigned codes, so their signs move to the inputs.
#if defined(__AVX512F__)
  auto a = BitCast<__m512i>(codes);
  auto b = BitCast<__m512i>(inputs);
  if constexpr (kSigned) {
    b = _mm512_mask_sub_epi8(b, _mm512_movepi8_mask(a), __m512i{}, b);
    a = _mm512_abs_epi8(a);
  }
  return BitCast<ShortVec>(_mm512_maddubs_epi16(a, b));
#elif defined(__AVX2__)
  const auto a = BitCast<__m256i>(codes);
  const auto b = BitCast<__m256i>(inputs);
  return BitCast<ShortVec>(
      kSigned ? _mm256_maddubs_epi16(_mm256_abs_epi8(a), _mm256_sign_epi8(b, a))
              : _mm256_maddubs_epi16(a, b));
#elif defined(__aarch64__)
  const auto a = BitCast<int8x16_t>(codes);
  const auto b = BitCast<int8x16_t>(inputs);
  return vpaddq_s16(vmull_s8(vget_low_s8(a), vget_low_s8(b)),
                    vmull_high_s8(a, b));
#else
  const auto even = [](BitsVec x) { return BitCast<ShortVec>(x << 8) >> 8; };
  const auto odd = [](BitsVec x) { return BitCast<ShortVec>(x) >> 8; };
  return even(codes) * even(inputs) + odd(codes) * odd(inputs);
#endif
}

INFINI_OPS_INLINE IntVec SumOfHalves(ShortVec x) {
#if defined(__AVX512F__)
  return BitCast<IntVec>(
      _mm512_madd_epi16(BitCast<__m512i>(x), _mm512_set1_epi16(1)));
#elif defined(__AVX2__)
  return BitCast<IntVec>(
      _mm256_madd_epi16(BitCast<__m256i>(x), _mm256_set1_epi16(1)));
#elif defined(__aarch64__)
  return vpaddlq_s16(x);
#else
  return (BitCast<IntVec>(BitCast<BitsVec>(x) << 16) >> 16) +
         (BitCast<IntVec>(x) >> 16);
#endif
}

// `AddQuadProducts` is VNNI's or Arm's dot product, if `HasQuadProducts()`.
#if defined(__AVX512F__) || defined(__aarch64__)
inline constexpr bool kMayHaveQuadProducts = true;
#else
inline constexpr bool kMayHaveQuadProducts = false;
#endif

// VNNI takes each signed code for this much more than it is.
inline constexpr int kQuadExcess = kLanes == 16 ? 128 : 0;

template <bool kSigned>
INFINI_OPS_INLINE IntVec AddQuadProducts([[maybe_unused]] BitsVec codes,
                                         [[maybe_unused]] BitsVec inputs,
                                         IntVec sums) {
#if defined(__AVX512F__)
  asm("vpdpbusd %2, %1, %0"
      : "+v"(sums)
      : "v"(kSigned ? codes ^ 0x80808080U : codes), "v"(inputs));
#elif defined(__ARM_FEATURE_DOTPROD)
  sums = vdotq_s32(sums, BitCast<int8x16_t>(codes), BitCast<int8x16_t>(inputs));
#elif defined(__aarch64__)
  asm(".arch armv8.2-a+dotprod\n\tsdot %0.4s, %1.16b, %2.16b"
      : "+w"(sums)
      : "w"(codes), "w"(inputs));
#endif
  return sums;
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_SIMD_BYTES_H_
