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
using ChunkOf = cuda::Pack<T, cuda::kFullPack<T>>;

template <typename T>
__device__ Chunk Weighed(Chunk weights, Chunk chunk) {
  return BitCast<Chunk>(cuda::Combine(BitCast<ChunkOf<T>>(chunk),
                                      BitCast<ChunkOf<T>>(weights),
                                      [](auto a, auto b) { return a * b; }));
}

template <typename T>
__device__ void AddSquares(Chunk chunk, float& squares) {
  const auto x = BitCast<ChunkOf<T>>(chunk);
#pragma unroll
  for (int i = 0; i < cuda::kFullPack<T>; ++i) squares += x[i] * x[i];
}

template <typename T>
__device__ void WeighForNorm(Chunk weights, Chunk& chunk, float& squares) {
  AddSquares<T>(chunk, squares);
  chunk = Weighed<T>(weights, chunk);
}

__device__ inline float NormFactor(float squares, int depth, float eps) {
  return rsqrtf(squares / static_cast<float>(depth) + eps);
}

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_NORM_CUH_
