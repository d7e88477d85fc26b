// A thread's packs of 16-bit values, and their codes.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ACTIVATION_QUANTIZATION_VALUES_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ACTIVATION_QUANTIZATION_VALUES_CUH_

#include "native/cuda/device/pack.cuh"
#include "native/nvidia/ptx/math.cuh"
#include "ops/quantization/quantizer.h"

namespace infini::ops::nvidia::quantization {

inline constexpr int kPackSize = 8;
// A thread's packs, which lie a team apart. With fewer, its share of the
// reductions would leave the kernel bound by instructions.
inline constexpr int kSlots = 4;

// In pairs, which keeps the compiler from spreading them over more registers.
template <typename T>
struct alignas(16) Values {
  __device__ float operator[](int i) const {
    const uint32_t pair = pairs[i / 2];
    if constexpr (std::is_same_v<T, BFloat16>) {
      return BitCast<float>(i % 2 ? pair & 0xffff0000 : pair << 16);
    } else {
      return BitCast<cuda::Pack<T, 2>>(pair)[i % 2];
    }
  }

  uint32_t pairs[kPackSize / 2];
};

template <typename T, typename Function>
__device__ Values<T> Rounded(Function value_at) {
  Values<T> values;
#pragma unroll
  for (int i = 0; i < kPackSize; i += 2)
    values.pairs[i / 2] = ptx::NarrowPair<T>(value_at(i), value_at(i + 1));
  return values;
}

inline constexpr uint32_t kMagnitudes = 0x7fff7fff;  // Of a pair.

// Of each half of two pairs. NaN is the largest, and signs mean nothing.
template <typename T>
struct LargerMagnitudes {
  __device__ uint32_t operator()(uint32_t a, uint32_t b) const {
#if __CUDA_ARCH__ >= 860
    if constexpr (std::is_same_v<T, Float16>) {
      asm("max.NaN.xorsign.abs.f16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
    } else {
      asm("max.NaN.xorsign.abs.bf16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
    }
    return a;
#else
    return __vmaxu2(a & kMagnitudes, b & kMagnitudes);
#endif
  }
};

// The largest magnitude of each of two packs, as a pair.
template <typename T>
__device__ uint32_t LargestMagnitudes(const Values<T>& first,
                                      const Values<T>& second) {
  const LargerMagnitudes<T> larger;
  const auto fold = [&](const uint32_t(&x)[4]) {
    return larger(larger(x[0], x[1]), larger(x[2], x[3]));
  };
  const uint32_t a = fold(first.pairs);
  const uint32_t b = fold(second.pairs);
  return larger(__byte_perm(a, b, 0x5410), __byte_perm(a, b, 0x7632));
}

// Saturating, with ties to even.
template <typename Code, typename Function>
__device__ uint2 CodesOf(Function quotient_at) {
  cuda::Pack<uint16_t, kPackSize / 2> pairs;
#pragma unroll
  for (int i = 0; i < kPackSize; i += 2) {
    if constexpr (std::is_same_v<Code, int8_t>) {
      constexpr int kLargest = kLargestCode<Code>;
      const auto code = [&](int j) {
        return Clamp(__float2int_rn(quotient_at(j)), -kLargest, kLargest);
      };
      pairs.items[i / 2] = __byte_perm(code(i), code(i + 1), 0x40);
    } else {
      pairs.items[i / 2] = __nv_cvt_float2_to_fp8x2(
          {quotient_at(i), quotient_at(i + 1)}, __NV_SATFINITE, __NV_E4M3);
    }
  }
  uint2 codes;
  asm("mov.b32 %0, {%2, %3};\nmov.b32 %1, {%4, %5};"
      : "=r"(codes.x), "=r"(codes.y)
      : "h"(pairs.items[0]), "h"(pairs.items[1]), "h"(pairs.items[2]),
        "h"(pairs.items[3]));
  return codes;
}

// Divides exactly, by a reciprocal and one correction.
struct Divider {
  explicit __device__ Divider(float scale) : scale(scale) {
    float estimate;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(estimate) : "f"(scale));
    inverse = fmaf(estimate, fmaf(-scale, estimate, 1), estimate);
  }

  // Whether no step can overflow, or lose bits that matter.
  __device__ bool Takes(float largest) const {
    return scale > 0x1p-80F && scale < 0x1p80F && largest * inverse < 0x1p40F;
  }

  __device__ float Divide(float value) const {
    const float estimate = value * inverse;
    // In this form, zeros keep their signs.
    return fmaf(-fmaf(estimate, scale, -value), inverse, estimate);
  }

  float scale;
  float inverse;
};

}  // namespace infini::ops::nvidia::quantization

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ACTIVATION_QUANTIZATION_VALUES_CUH_
