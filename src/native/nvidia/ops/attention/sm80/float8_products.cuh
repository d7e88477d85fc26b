#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM80_FLOAT8_PRODUCTS_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM80_FLOAT8_PRODUCTS_CUH_

// A warp's two matrix products in decode, over 32 keys of float8. Bytes are
// loaded in pairs, as if they were half types, and widened in registers. That
// shuffles the channels, so the queries and the outputs are shuffled to match.

#include "native/nvidia/ptx/math.cuh"
#include "native/nvidia/ptx/mma.cuh"

namespace infini::ops::nvidia::sm80 {

// scores = scale * queries * transposed keys. Of each 16 channels, a lane has
// four neighbours.
template <typename S>
__device__ void ScoreFloat8Keys(typename S::Shared& shared, float scale,
                                typename S::Scores& scores) {
  using T = typename S::T;
  const int lane = S::Lane();
#pragma unroll
  for (int step = 0; step < S::kHeadSize / 16; ++step) {
    const auto load_query = [&](int own) {
      const T* const chunk =
          shared.queries.At(S::RowOf(own), 2 * step + lane / 2 % 2);
      return reinterpret_cast<const uint2*>(chunk)[lane % 2];
    };
    const uint2 upper = load_query(0);
    const uint2 lower = load_query(1);
    const uint32_t queries[4] = {upper.x, lower.x, upper.y, lower.y};
    uint32_t keys[4];
    ptx::LoadMatrices(
        keys, shared.loaded.keys.Address(S::WarpFirstKey() + lane, 0, 0, step));
#pragma unroll
    for (int tile = 0; tile < 4; ++tile) {
      ptx::MultiplyAdd<T>(
          scores.tiles[0][tile], queries,
          ptx::WidenPair<T, typename S::Cache>(keys[tile]),
          ptx::WidenPair<T, typename S::Cache>(keys[tile] >> 16));
    }
  }
#pragma unroll
  for (int own = 0; own < S::kOwnRows; ++own)
    scores.ForEachIn(own, [&](int, float& score) { score *= scale; });
}

// outputs += weights * values, in float16, which float8 reaches in one step.
// See `Shape::ChannelOf`.
template <typename S>
__device__ void AddFloat8Values(typename S::Shared& shared,
                                const typename S::Scores& weights,
                                typename S::Outputs& outputs) {
  uint32_t factors[2][4];
  weights.template NarrowInto<Float16>(factors[0], 0, 0);
  weights.template NarrowInto<Float16>(factors[1], 0, 1);
#pragma unroll
  for (int chunk = 0; chunk < S::kHeadSize / 16; ++chunk) {
    uint32_t values[4];
    ptx::LoadTransposedMatrices(
        values, shared.loaded.values.Address(S::WarpFirstKey() + S::Lane(), 0,
                                             0, chunk));
    // From two channels of each key, to two keys of each channel.
#pragma unroll
    for (uint32_t& word : values) word = __byte_perm(word, 0, 0x3120);
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int step = i / 2;
      const int parity = i % 2;
      const auto widen = [&](uint32_t word) {
        return ptx::WidenPair<Float16, typename S::Cache>(word >> 16 * parity);
      };
      ptx::MultiplyAdd<Float16>(outputs.tiles[0][2 * chunk + parity],
                                factors[step], widen(values[2 * step]),
                                widen(values[2 * step + 1]));
    }
  }
}

}  // namespace infini::ops::nvidia::sm80

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM80_FLOAT8_PRODUCTS_CUH_
