#ifndef INFINI_OPS_NATIVE_NVIDIA_PTX_MATH_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PTX_MATH_CUH_

#include <cuda_fp8.h>

#include <cstdint>
#include <type_traits>

#include "core/small_float.h"

namespace infini::ops::nvidia::ptx {

// Two neighbouring elements in one register.
template <typename T>
__device__ uint32_t NarrowPair(float first, float second) {
  uint32_t pair;
  if constexpr (std::is_same_v<T, Float16>) {
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
  } else {
    static_assert(std::is_same_v<T, BFloat16>);
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
  }
  return pair;
}

// `__byte_perm`, without the mask that it puts on a selector.
__device__ inline uint32_t Permute(uint32_t low, uint32_t high,
                                   uint32_t selector) {
  asm("prmt.b32 %0, %0, %1, %2;" : "+r"(low) : "r"(high), "r"(selector));
  return low;
}

// (value & mask) | bits. With two constants, the compiler would take two
// instructions.
__device__ inline uint32_t MaskAndSet(uint32_t value, uint32_t mask,
                                      uint32_t bits) {
  asm("lop3.b32 %0, %0, %1, %2, 0xea;" : "+r"(value) : "r"(mask), "r"(bits));
  return value;
}

template <typename Float8>
__device__ __half2 HalvesOf(uint32_t bytes) {
  constexpr bool kIsE4M3 = std::is_same_v<Float8, Float8E4M3>;
  static_assert(kIsE4M3 || std::is_same_v<Float8, Float8E5M2>);
#if __CUDA_ARCH__ < 890
  // There is no instruction, and the toolkit's stand-in has loops.
  if constexpr (kIsE4M3) {
    const uint32_t tops = __byte_perm(bytes, 0, 0x1404);
    const uint32_t magnitudes = tops >> 1 & 0x3f803f80;
    const uint32_t nans = (magnitudes + 0x00800080) & 0x40004000;
    return __hmul2(BitCast<__half2>((tops & 0x80008000) | magnitudes | nans),
                   __float2half2_rn(256));
  }
#endif
  return __nv_cvt_fp8x2_to_halfraw2(static_cast<uint16_t>(bytes),
                                    kIsE4M3 ? __NV_E4M3 : __NV_E5M2);
}

// The two float8 numbers in the low half of `bytes`, as a pair of `T`. Exact.
template <typename T, typename Float8>
__device__ uint32_t WidenPair(uint32_t bytes) {
  const __half2 pair = HalvesOf<Float8>(bytes);
  if constexpr (std::is_same_v<T, Float16>) {
    return BitCast<uint32_t>(pair);
  } else {
    return NarrowPair<T>(__low2float(pair), __high2float(pair));
  }
}

// All four. Split like this, the upper pair needs no shift.
template <typename T, typename Float8>
__device__ uint2 WidenQuad(uint32_t bytes) {
  uint16_t low;
  uint16_t high;
  asm("mov.b32 {%0, %1}, %2;" : "=h"(low), "=h"(high) : "r"(bytes));
  return {WidenPair<T, Float8>(low), WidenPair<T, Float8>(high)};
}

// One instruction, good to two units in the last place.
__device__ inline float Exp2(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

// The hardware's tanh is good to only 2^-11, which a soft cap would multiply.
__device__ inline float Tanh(float x) {
  const float square = x * x;
  const float series = x + x * square * (-1.0F / 3 + square * (2.0F / 15));
  const float quotient = 1 - __fdividef(2, Exp2(2 * kLog2E * x) + 1);
  return square < 0.01F ? series : quotient;
}

}  // namespace infini::ops::nvidia::ptx

#endif  // INFINI_OPS_NATIVE_NVIDIA_PTX_MATH_CUH_
