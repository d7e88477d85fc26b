#ifndef INFINI_OPS_NATIVE_NVIDIA_PTX_MATH_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PTX_MATH_CUH_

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
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
  }
  return pair;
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
