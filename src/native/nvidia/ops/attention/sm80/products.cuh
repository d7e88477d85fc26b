// A warp's two matrix products, over all of some `Vectors` of keys or values.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM80_PRODUCTS_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM80_PRODUCTS_CUH_

#include "native/nvidia/ptx/mma.cuh"
#include "native/nvidia/tile/fragments.cuh"

namespace infini::ops::nvidia::sm80 {

// scores += queries * transposed keys, in the 16 channels of a `step`.
template <typename T, typename Keys, int kRowTiles, int kKeys>
__device__ void ScoreChannels(const uint32_t (*queries)[4], Keys& keys,
                              int step, Fragments<kRowTiles, kKeys>& scores) {
  const int lane = threadIdx.x % 32;
#pragma unroll
  for (int pair = 0; pair < kKeys / 16; ++pair) {
    uint32_t words[4];
    ptx::LoadMatrices(words, keys.Address(lane / 16 * 8 + lane % 8,
                                          lane / 8 % 2, pair * 16, step * 2));
#pragma unroll
    for (int tile = 0; tile < kRowTiles; ++tile) {
      auto* const sums = &scores.tiles[tile][2 * pair];
      ptx::MultiplyAdd<T>(sums[0], queries[tile], words[0], words[1]);
      ptx::MultiplyAdd<T>(sums[1], queries[tile], words[2], words[3]);
    }
  }
}

// outputs += weights * values.
template <typename T, typename Values, int kRowTiles, int kKeys, int kChannels>
__device__ void AddValues(Values& values,
                          const Fragments<kRowTiles, kKeys>& weights,
                          Fragments<kRowTiles, kChannels>& outputs) {
  const int lane = threadIdx.x % 32;
#pragma unroll
  for (int step = 0; step < kKeys / 16; ++step) {
    uint32_t factors[kRowTiles][4];
#pragma unroll
    for (int tile = 0; tile < kRowTiles; ++tile)
      weights.template NarrowInto<T>(factors[tile], tile, step);
#pragma unroll
    for (int pair = 0; pair < kChannels / 16; ++pair) {
      uint32_t words[4];
      ptx::LoadTransposedMatrices(
          words, values.Address(lane % 16, lane / 16, step * 16, pair * 2));
#pragma unroll
      for (int tile = 0; tile < kRowTiles; ++tile) {
        auto* const sums = &outputs.tiles[tile][2 * pair];
        ptx::MultiplyAdd<T>(sums[0], factors[tile], words[0], words[1]);
        ptx::MultiplyAdd<T>(sums[1], factors[tile], words[2], words[3]);
      }
    }
  }
}

}  // namespace infini::ops::nvidia::sm80

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM80_PRODUCTS_CUH_
