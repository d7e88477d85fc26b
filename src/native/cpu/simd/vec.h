#ifndef INFINI_OPS_NATIVE_CPU_SIMD_VEC_H_
#define INFINI_OPS_NATIVE_CPU_SIMD_VEC_H_

// One vector register of floats, as wide as this file is being compiled for.
// Everything that uses it lives in the namespace of that instruction set.

#include <cstdint>
#include <utility>

#include "core/host_device.h"

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#define INFINI_OPS_INLINE [[gnu::always_inline]] inline

namespace infini::ops::cpu::INFINI_OPS_ISA {

#if defined(__AVX512F__)
inline constexpr int kLanes = 16;
#elif defined(__AVX2__)
inline constexpr int kLanes = 8;
#else
inline constexpr int kLanes = 4;
#endif

#if defined(__AVX512F__) || defined(__aarch64__)
inline constexpr int kRegisters = 32;
#else
inline constexpr int kRegisters = 16;
#endif

using Vec = float __attribute__((vector_size(4 * kLanes)));
using IntVec = int32_t __attribute__((vector_size(4 * kLanes)));
using BitsVec = uint32_t __attribute__((vector_size(4 * kLanes)));

// Subtracting zero, unlike adding it, keeps -0 and compiles to nothing.
INFINI_OPS_INLINE Vec Splat(float value) { return value - Vec{}; }

// a * b + c, rounded once where the hardware can.
INFINI_OPS_INLINE Vec MulAdd(Vec a, Vec b, Vec c) {
#if defined(__AVX512F__)
  return _mm512_fmadd_ps(a, b, c);
#elif defined(__AVX2__)
  return _mm256_fmadd_ps(a, b, c);
#elif defined(__aarch64__)
  return vfmaq_f32(c, a, b);
#else
  return a * b + c;
#endif
}

// The same, in the register of `c`. Left to choose, GCC repeats a load in each
// use, or overwrites a factor, and spills a tile that has no register to spare.
INFINI_OPS_INLINE Vec MulAddInPlace(Vec a, Vec b, Vec c) {
#ifdef __AVX2__
  asm volatile("vfmadd231ps %2, %1, %0" : "+v"(c) : "v"(a), "v"(b));
  return c;
#else
  return MulAdd(a, b, c);
#endif
}

// Both give `b` where either is NaN.
INFINI_OPS_INLINE Vec Larger(Vec a, Vec b) { return a > b ? a : b; }
INFINI_OPS_INLINE Vec Smaller(Vec a, Vec b) { return a < b ? a : b; }

INFINI_OPS_INLINE Vec Abs(Vec x) {
  return BitCast<Vec>(BitCast<BitsVec>(x) & 0x7fffffffU);
}

namespace detail {

template <typename Pattern, int... kLane>
INFINI_OPS_INLINE Vec Shuffle(Vec a, Vec b, Pattern pattern,
                              std::integer_sequence<int, kLane...> /*lanes*/) {
#ifdef __clang__
  return __builtin_shufflevector(a, b, pattern(kLane)...);
#else
  return __builtin_shuffle(a, b, IntVec{pattern(kLane)...});
#endif
}

}  // namespace detail

// Lane i is element `pattern(i)` of `a` followed by `b`.
template <typename Pattern>
INFINI_OPS_INLINE Vec Shuffle(Vec a, Vec b, Pattern pattern) {
  return detail::Shuffle(a, b, pattern,
                         std::make_integer_sequence<int, kLanes>());
}

// 0, 1, 2 and so on.
INFINI_OPS_INLINE IntVec LaneIndices() {
  IntVec indices{};
#pragma GCC unroll 16
  for (int i = 0; i < kLanes; ++i) indices[i] = i;
  return indices;
}

template <int kDistance = kLanes / 2, typename Merge>
INFINI_OPS_INLINE float Reduce(Vec x, Merge merge) {
  if constexpr (kDistance == 0) {
    return x[0];
  } else {
    const Vec partner = Shuffle(x, x, [](int i) { return i ^ kDistance; });
    return Reduce<kDistance / 2>(merge(x, partner), merge);
  }
}

INFINI_OPS_INLINE float SumOf(Vec x) {
  return Reduce(x, [](Vec a, Vec b) { return a + b; });
}

INFINI_OPS_INLINE float LargestOf(Vec x) {
  return Reduce(x, [](Vec a, Vec b) { return Larger(a, b); });
}

// Whether a comparison holds in any lane.
INFINI_OPS_INLINE bool Any(IntVec mask) {
#if defined(__AVX512F__)
  return _mm512_movepi32_mask(BitCast<__m512i>(mask)) != 0;
#elif defined(__x86_64__) && defined(__AVX2__)
  return _mm256_movemask_ps(BitCast<Vec>(mask)) != 0;
#elif defined(__x86_64__)
  return _mm_movemask_ps(BitCast<Vec>(mask)) != 0;
#else
  return (mask[0] | mask[1] | mask[2] | mask[3]) != 0;
#endif
}

// Transposes a square by swapping ever smaller blocks across its diagonal.
template <int kBlock = kLanes / 2>
INFINI_OPS_INLINE void Transpose(Vec (&rows)[kLanes]) {
#pragma GCC unroll 16
  for (int row = 0; row < kLanes; ++row) {
    if ((row & kBlock) != 0) continue;
    const Vec upper = rows[row];
    const Vec lower = rows[row + kBlock];
    rows[row] = Shuffle(upper, lower, [](int i) {
      return (i & kBlock) != 0 ? kLanes + i - kBlock : i;
    });
    rows[row + kBlock] = Shuffle(upper, lower, [](int i) {
      return (i & kBlock) != 0 ? kLanes + i : i + kBlock;
    });
  }
  if constexpr (kBlock > 1) Transpose<kBlock / 2>(rows);
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_SIMD_VEC_H_
