#ifndef INFINI_OPS_CORE_HOST_DEVICE_H_
#define INFINI_OPS_CORE_HOST_DEVICE_H_

// Code that CPU and GPU kernels share.

#include <cstdint>
#include <cstring>

#if defined(__CUDACC__) || defined(__MACACC__) || defined(__MUSACC__)
#define INFINI_OPS_GPU_COMPILER
#endif

// In a GPU compiler's pass for the device.
#if defined(__CUDA_ARCH__) || defined(__MACA_ARCH__) || \
    defined(__MUSA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define INFINI_OPS_ON_GPU
#endif

#ifdef INFINI_OPS_GPU_COMPILER
#define INFINI_OPS_HOST_DEVICE __host__ __device__ __forceinline__
#else
#define INFINI_OPS_HOST_DEVICE inline
#endif

#ifdef INFINI_OPS_ON_GPU
#define INFINI_OPS_UNROLL _Pragma("unroll")
#define INFINI_OPS_NO_UNROLL _Pragma("unroll 1")
#else
#define INFINI_OPS_UNROLL
#define INFINI_OPS_NO_UNROLL
#endif

namespace infini::ops {

template <typename To, typename From>
INFINI_OPS_HOST_DEVICE To BitCast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof(To));
  return to;
}

// Operator classes have these names too.
inline namespace scalar {

template <typename T>
INFINI_OPS_HOST_DEVICE constexpr T Min(T a, T b) {
  return b < a ? b : a;
}

template <typename T>
INFINI_OPS_HOST_DEVICE constexpr T Max(T a, T b) {
  return a < b ? b : a;
}

template <typename T>
INFINI_OPS_HOST_DEVICE constexpr T Clamp(T value, T low, T high) {
  return Min(Max(value, low), high);
}

}  // namespace scalar

template <typename A, typename B>
INFINI_OPS_HOST_DEVICE constexpr auto CeilDiv(A a, B b) {
  return (a + b - 1) / b;
}

template <typename A, typename B>
INFINI_OPS_HOST_DEVICE constexpr auto RoundUp(A a, B multiple) {
  return CeilDiv(a, multiple) * multiple;
}

// Whether 0 <= index < count.
INFINI_OPS_HOST_DEVICE constexpr bool InRange(int64_t index, int64_t count) {
  return static_cast<uint64_t>(index) < static_cast<uint64_t>(count);
}

inline constexpr float kInfinity = __builtin_huge_valf();
inline constexpr float kLog2E = 1.4426950408889634F;
inline constexpr float kLn2 = 0.6931471805599453F;

}  // namespace infini::ops

#endif  // INFINI_OPS_CORE_HOST_DEVICE_H_
