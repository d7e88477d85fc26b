// An RMS norm in front of a product. Its weights go into the input at once, and
// its factor, which needs the whole row, into the sums.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_NORM_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_NORM_CUH_

#include "native/cuda/device/pack.cuh"

namespace infini::ops::nvidia {

// 16 bytes of a row.
using Chunk = uint4;

// Weighed before the factor, an input needs a range that float16 lacks.
template <typename T>
inline constexpr bool kCanFuseNorm = std::is_same_v<T, BFloat16>;

template <typename T>
__device__ void WeighForNorm(Chunk weights, Chunk& chunk, float& squares) {
  using Values = cuda::Pack<T, cuda::kFullPack<T>>;
  const Chunk loaded = chunk;  // In one access, which `BitCast` is not.
  const auto x = BitCast<Values>(loaded);
#pragma unroll
  for (int i = 0; i < cuda::kFullPack<T>; ++i) squares += x[i] * x[i];
  chunk = BitCast<Chunk>(cuda::Combine(x, BitCast<Values>(weights),
                                       [](auto a, auto b) { return a * b; }));
}

__device__ inline float NormFactor(float squares, int depth, float eps) {
  return rsqrtf(squares / static_cast<float>(depth) + eps);
}

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_NORM_CUH_
