#ifndef INFINI_OPS_NATIVE_CUDA_OPS_ATTENTION_TURN_CUH_
#define INFINI_OPS_NATIVE_CUDA_OPS_ATTENTION_TURN_CUH_

#include "native/cuda/device/pack.cuh"

namespace infini::ops::cuda {

// Rotates the pairs in two packs `x`. A pair has an element of each if
// `is_neox`, and otherwise two neighbours.
template <typename T, typename Entry, int kSize>
__device__ void TurnPairs(const Pack<Entry, kSize>& cosines,
                          const Pack<Entry, kSize>& sines, float sine_sign,
                          bool is_neox, Pack<T, kSize>* x) {
  // `a` and `b` count through both packs.
  const auto turn = [&](int i, int a, int b) {
    const float sine = sines[i] * sine_sign;
    const float u = x[a / kSize][a % kSize];
    const float v = x[b / kSize][b % kSize];
    x[a / kSize].Set(a % kSize, u * cosines[i] - v * sine);
    x[b / kSize].Set(b % kSize, v * cosines[i] + u * sine);
  };
  if (is_neox) {
#pragma unroll
    for (int i = 0; i < kSize; ++i) turn(i, i, kSize + i);
  } else {
#pragma unroll
    for (int i = 0; i < kSize; ++i) turn(i, 2 * i, 2 * i + 1);
  }
}

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_ATTENTION_TURN_CUH_
