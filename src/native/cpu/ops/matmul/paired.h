// Factors of bfloat16, seen as words that each hold two neighbours along `k`.
// Words move as `float`s, and a depth then counts them.

#ifndef INFINI_OPS_NATIVE_CPU_OPS_MATMUL_PAIRED_H_
#define INFINI_OPS_NATIVE_CPU_OPS_MATMUL_PAIRED_H_

#include "native/cpu/isa.h"
#include "native/cpu/ops/matmul/matrix.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

template <typename T>
inline constexpr bool kMayPair = kLanes == 16 && std::is_same_v<T, BFloat16>;

// Whether the words are aligned, and this CPU multiplies them as they are.
template <typename T>
bool CanPair(const Matrix<T>& a, const Matrix<T>& b, int64_t k) {
  const uintptr_t addresses =
      reinterpret_cast<uintptr_t>(a.data) | reinterpret_cast<uintptr_t>(b.data);
  return kMayPair<T> && HasPairProducts() && a.column_stride == 1 &&
         b.row_stride == 1 && addresses % 4 == 0 &&
         (k | a.row_stride | b.column_stride) % 2 == 0;
}

inline Matrix<float> PairsOfLeft(const Matrix<BFloat16>& a) {
  return {reinterpret_cast<float*>(a.data), a.row_stride / 2, 1};
}

inline Matrix<float> PairsOfRight(const Matrix<BFloat16>& b) {
  return {reinterpret_cast<float*>(b.data), 1, b.column_stride / 2};
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_MATMUL_PAIRED_H_
