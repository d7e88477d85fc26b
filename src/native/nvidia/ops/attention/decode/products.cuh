// A warp's two matrix products. Float8 is loaded in pairs, as if it were a half
// type, and widened in registers to float16, which it reaches in one step. That
// shuffles the channels, so the queries and the outputs are shuffled to match.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_DECODE_PRODUCTS_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_DECODE_PRODUCTS_CUH_

#include <cuda_bf16.h>

#include "native/nvidia/ops/attention/decode/shape.cuh"
#include "native/nvidia/ops/attention/head_start.cuh"
#include "native/nvidia/ops/attention/sm80/products.cuh"

namespace infini::ops::nvidia::decode {

// A warp's 16 rows of queries, in registers.
template <typename S>
class Queries {
 public:
  // Starts loading them, as soon as the `pass` may.
  __device__ Queries(const Attention& attention, const Tile& tile,
                     int first_row, const Pass& pass) {
    // Of each 16 channels of float8 keys, a lane has four neighbours.
    const int first = threadIdx.x % 4 * (S::kIsFloat8 ? 4 : 2);
    const T* vectors[2];
#pragma unroll
    for (int own = 0; own < 2; ++own) {
      vectors[own] = tile.block.VectorOf<T>(attention, attention.q,
                                            first_row + S::Scores::RowOf(own));
    }
    AwaitData(pass);
#pragma unroll
    for (int own = 0; own < 2; ++own) {
      if (vectors[own] == nullptr) continue;
#pragma unroll
      for (int i = 0; i < 2 * kSteps; ++i) {
        const int channel = S::kIsFloat8 ? i / 2 * 16 + i % 2 * 2 : i * 8;
        if (channel < attention.head_size - first) {
          PairAt(own, i) = *reinterpret_cast<const uint32_t*>(vectors[own] +
                                                              first + channel);
        }
      }
    }
    __syncwarp();
    if constexpr (S::kIsFloat8)
      scales_[0] = scales_[1] = attention.k_scales[tile.block.kv_head];
  }

  // Must come before the first `Score`.
  __device__ void MatchKeys(bool has_second_rows) {
    if constexpr (S::kIsFloat8 && std::is_same_v<T, BFloat16>) {
      RescaleToFloat16(0);
      if (has_second_rows) RescaleToFloat16(1);
    }
  }

  // scores = queries * transposed keys.
  template <typename Keys>
  __device__ void Score(Keys& keys, typename S::Scores& scores) const {
    const int lane = threadIdx.x % 32;
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      if constexpr (S::kIsFloat8) {
        uint32_t words[4];
        ptx::LoadMatrices(words, keys.Address(lane, 0, 0, step));
#pragma unroll
        for (int tile = 0; tile < 4; ++tile) {
          const uint2 pairs =
              ptx::WidenQuad<Float16, typename S::Cache>(words[tile]);
          ptx::MultiplyAdd<Float16>(scores.tiles[0][tile], factors_[step],
                                    pairs.x, pairs.y);
        }
      } else {
        sm80::ScoreChannels<T>(&factors_[step], keys, step, scores);
      }
    }
    if constexpr (S::kIsFloat8) {
      scores.Scale(0, scales_[0]);
      scores.Scale(1, scales_[1]);
    }
  }

 private:
  using T = typename S::T;
  static constexpr int kSteps = S::kHeadSize / 16;

  __device__ uint32_t& PairAt(int own, int i) {
    return factors_[i / 2][i % 2 * 2 + own];
  }

  // A power of two takes the row's largest element to float16's top binade.
  // Elements down to 2^-31 of it stay exact.
  __device__ void RescaleToFloat16(int own) {
    constexpr unsigned kBias = 127;
    constexpr unsigned kTop = kBias + 14;
    __nv_bfloat162 largest[2] = {};  // Two chains, so that neither waits.
#pragma unroll
    for (int i = 0; i < 2 * kSteps; ++i) {
      largest[i % 2] = __hmax2(
          largest[i % 2], __habs2(BitCast<__nv_bfloat162>(PairAt(own, i))));
    }
    const auto pair = BitCast<unsigned>(__hmax2(largest[0], largest[1]));
    const unsigned exponent = cuda::ReduceLanes(
        Max(Max(pair >> 23, pair >> 7 & 0xff), kTop - kBias + 1), 4,
        cuda::Larger());
    const auto factor = BitCast<float>((kBias + kTop - exponent) << 23);
    scales_[own] *= BitCast<float>((kBias + exponent - kTop) << 23);
#pragma unroll
    for (int i = 0; i < 2 * kSteps; ++i) {
      uint32_t& bits = PairAt(own, i);
      bits =
          ptx::NarrowPair<Float16>(BitCast<float>(bits << 16) * factor,
                                   BitCast<float>(bits & 0xffff0000) * factor);
    }
  }

  uint32_t factors_[kSteps][4] = {};
  float scales_[2];
};

// outputs += weights * values. See `Shape::ChannelOf`.
template <typename S, typename Values>
__device__ void AddFloat8Values(Values& values,
                                const typename S::Scores& weights,
                                typename S::Outputs& outputs) {
  uint32_t factors[2][4];
  weights.template NarrowInto<Float16>(factors[0], 0, 0);
  weights.template NarrowInto<Float16>(factors[1], 0, 1);
#pragma unroll
  for (int chunk = 0; chunk < S::kHeadSize / 16; ++chunk) {
    uint32_t words[4];
    ptx::LoadTransposedMatrices(words,
                                values.Address(threadIdx.x % 32, 0, 0, chunk));
    // From two channels of each key, to two keys of each channel.
    uint2 pairs[4];
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      pairs[i] = ptx::WidenQuad<Float16, typename S::Cache>(
          __byte_perm(words[i], 0, 0x3120));
    }
    auto* const sums = &outputs.tiles[0][2 * chunk];
#pragma unroll
    for (int step = 0; step < 2; ++step) {
      const uint2* const keys = &pairs[2 * step];
      ptx::MultiplyAdd<Float16>(sums[0], factors[step], keys[0].x, keys[1].x);
      ptx::MultiplyAdd<Float16>(sums[1], factors[step], keys[0].y, keys[1].y);
    }
  }
}

}  // namespace infini::ops::nvidia::decode

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_DECODE_PRODUCTS_CUH_
