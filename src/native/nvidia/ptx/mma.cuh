#ifndef INFINI_OPS_NATIVE_NVIDIA_PTX_MMA_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PTX_MMA_CUH_

// A warp's tensor-core instructions (sm_80). In an 8 x 8 matrix, lane l holds
// row l / 4, and columns 2 * (l % 4) and the next.

#include <cstdint>
#include <type_traits>

#include "core/element_types.h"
#include "native/nvidia/ptx/math.cuh"

namespace infini::ops::nvidia::ptx {

// Loads four matrices. Lane l gives the address of row l % 8 of matrix l / 8.
__device__ inline void LoadMatrices(uint32_t (&x)[4], uint32_t address) {
  asm volatile(
      "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
      : "=r"(x[0]), "=r"(x[1]), "=r"(x[2]), "=r"(x[3])
      : "r"(address));
}

__device__ inline void LoadTransposedMatrices(uint32_t (&x)[4],
                                              uint32_t address) {
  asm volatile(
      "ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
      : "=r"(x[0]), "=r"(x[1]), "=r"(x[2]), "=r"(x[3])
      : "r"(address));
}

__device__ inline uint32_t Transpose(uint32_t matrix) {
  asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(matrix));
  return matrix;
}

// What the tensor cores add products of `T` into.
template <typename T>
using SumOf = std::conditional_t<std::is_integral_v<T>, int32_t, float>;

// sums (16 x 8) += a (16 x 16) * b (16 x 8).
template <typename T, std::enable_if_t<kIsOneOf<T, HalfTypes>, int> = 0>
__device__ void MultiplyAdd(float (&sums)[4], const uint32_t (&a)[4],
                            uint32_t b0, uint32_t b1) {
#define INFINI_OPS_MMA(type)                                                 \
  asm("mma.sync.aligned.m16n8k16.row.col.f32." type "." type                 \
      ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])           \
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1))
  if constexpr (std::is_same_v<T, Float16>) {
    INFINI_OPS_MMA("f16");
  } else {
    INFINI_OPS_MMA("bf16");
  }
#undef INFINI_OPS_MMA
}

// sums (16 x 8) += a (16 x 32) * b (32 x 8), of int8. A matrix holds 8 x 16.
template <typename T>
__device__ void MultiplyAdd(int32_t (&sums)[4], const uint32_t (&a)[4],
                            uint32_t b0, uint32_t b1) {
  static_assert(std::is_same_v<T, int8_t>);
  asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%0, %1, %2, %3}, "
      "{%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

// The same of e4m3, widened to float16. That is exact, and needs no fp8 tensor
// cores.
template <typename T, std::enable_if_t<std::is_same_v<T, Float8E4M3>, int> = 0>
__device__ void MultiplyAdd(float (&sums)[4], const uint32_t (&a)[4],
                            uint32_t b0, uint32_t b1) {
#pragma unroll
  for (const int shift : {0, 16}) {
    const auto widen = [&](uint32_t codes) {
      return WidenPair<Float16, T>(codes >> shift);
    };
    MultiplyAdd<Float16>(sums,
                         {widen(a[0]), widen(a[1]), widen(a[2]), widen(a[3])},
                         widen(b0), widen(b1));
  }
}

}  // namespace infini::ops::nvidia::ptx

#endif  // INFINI_OPS_NATIVE_NVIDIA_PTX_MMA_CUH_
