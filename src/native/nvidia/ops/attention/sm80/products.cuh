#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM80_PRODUCTS_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM80_PRODUCTS_CUH_

// A warp's two matrix products.

#include "native/nvidia/ptx/math.cuh"
#include "native/nvidia/ptx/mma.cuh"

namespace infini::ops::nvidia::sm80 {

// scores = queries * transposed keys.
template <typename S>
__device__ void ScoreKeys(typename S::Shared& shared,
                          typename S::Scores& scores) {
  const int lane = S::Lane();
#pragma unroll
  for (int step = 0; step < S::kHeadSize / 16; ++step) {
    uint32_t queries[S::kRowTiles][4];
#pragma unroll
    for (int tile = 0; tile < S::kRowTiles; ++tile) {
      ptx::LoadMatrices(queries[tile],
                        shared.queries.Address(S::WarpFirstRow() + lane % 16,
                                               lane / 16, tile * 16, step * 2));
    }
#pragma unroll
    for (int pair = 0; pair < S::kWarpKeys / 16; ++pair) {
      uint32_t keys[4];
      ptx::LoadMatrices(keys, shared.loaded.keys.Address(
                                  S::WarpFirstKey() + lane / 16 * 8 + lane % 8,
                                  lane / 8 % 2, pair * 16, step * 2));
#pragma unroll
      for (int tile = 0; tile < S::kRowTiles; ++tile) {
        auto* const sums = &scores.tiles[tile][2 * pair];
        ptx::MultiplyAdd<typename S::T>(sums[0], queries[tile], keys[0],
                                        keys[1]);
        ptx::MultiplyAdd<typename S::T>(sums[1], queries[tile], keys[2],
                                        keys[3]);
      }
    }
  }
}

// outputs += weights * values.
template <typename S>
__device__ void AddValues(typename S::Shared& shared,
                          const typename S::Scores& weights,
                          typename S::Outputs& outputs) {
  using T = typename S::T;
  const int lane = S::Lane();
#pragma unroll
  for (int step = 0; step < S::kWarpKeys / 16; ++step) {
    uint32_t factors[S::kRowTiles][4];
#pragma unroll
    for (int tile = 0; tile < S::kRowTiles; ++tile)
      weights.template NarrowInto<T>(factors[tile], tile, step);
#pragma unroll
    for (int pair = 0; pair < S::kHeadSize / 16; ++pair) {
      uint32_t values[4];
      ptx::LoadTransposedMatrices(
          values, shared.loaded.values.Address(S::WarpFirstKey() + lane % 16,
                                               lane / 16, step * 16, pair * 2));
#pragma unroll
      for (int tile = 0; tile < S::kRowTiles; ++tile) {
        auto* const sums = &outputs.tiles[tile][2 * pair];
        ptx::MultiplyAdd<T>(sums[0], factors[tile], values[0], values[1]);
        ptx::MultiplyAdd<T>(sums[1], factors[tile], values[2], values[3]);
      }
    }
  }
}

}  // namespace infini::ops::nvidia::sm80

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM80_PRODUCTS_CUH_
