// The Hopper skeleton's formats for e4m3. Each slice of K has sums of its own,
// which are then promoted: added to the totals in float32.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_FLOAT8_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_FLOAT8_CUH_

#include "native/nvidia/product/block_scales.h"
#include "native/nvidia/product/schedulers.h"
#include "native/nvidia/product/sm90/plain.cuh"

namespace infini::ops::nvidia::sm90 {

// The scales can wait for the totals.
struct Float8 : Plain<Float8E4M3> {
  using Plain::Plain;

  static constexpr bool kPromotes = true;

  static constexpr int BlocksAtOnce(int tokens) {
    return Float8BlocksAtOnce(tokens);
  }

  struct Ones {
    static __device__ float Of(int /*tile*/, int /*i*/) { return 1; }
  };

  template <int kTokens>
  static __device__ Ones ReadScales(const char* /*stage*/, int /*rows*/,
                                    int /*half*/) {
    return {};
  }
};

// A slice is one block. Its scales follow its codes in the stage.
struct Float8ByBlock : Float8 {
  static constexpr bool kIsByBlock = true;

  static constexpr int StageBytes(int rows) {
    return LoadedBytes(rows) + kStageScaleBytes;
  }

  struct StageScales {
    float of_rows[kMostRows];
    float of_tokens[kMostSplitTokens];
  };
  static_assert(sizeof(StageScales) == kStageScaleBytes);

  // Of a thread's sums.
  template <int kTokens>
  struct OwnScales {
    __device__ float Of(int tile, int i) const {
      return of_rows[i / 2] * (i % 2 ? of_tokens[tile].y : of_tokens[tile].x);
    }

    float of_rows[2];
    float2 of_tokens[kTokens / 8];
  };

  Float8ByBlock(const Factors& factors, const Tiling& tiling,
                const BlockScales& scales)
      : Float8(factors, tiling), scales(scales) {}

  __device__ void PrefetchScales(TileCorner tile, int slice) const {
    cuda::PrefetchLine(scales.of_weight.At(tile.first_output, slice));
  }

  // For a whole warp.
  template <int kTokens>
  __device__ void CopyScales(char* stage, int rows, TileCorner tile,
                             int slice) const {
    auto& to = *reinterpret_cast<StageScales*>(stage + LoadedBytes(rows));
#pragma unroll
    for (int first = 0; first < kMostRows; first += 32) {
      const int i = first + threadIdx.x % 32;
      if (first < rows)
        ptx::Copy(to.of_rows[i],
                  scales.of_weight.At(tile.first_output + i, slice));
      if (first < kTokens)
        ptx::Copy(to.of_tokens[i],
                  scales.of_tokens.At(tile.first_token + i, slice));
    }
  }

  template <int kTokens>
  static __device__ OwnScales<kTokens> ReadScales(const char* stage, int rows,
                                                  int half) {
    const auto& from =
        *reinterpret_cast<const StageScales*>(stage + LoadedBytes(rows));
    const int row =
        half * 64 + threadIdx.x / 32 % 4 * 16 + threadIdx.x % 32 / 4;
    OwnScales<kTokens> own{{from.of_rows[row], from.of_rows[row + 8]}};
#pragma unroll
    for (int i = 0; i < kTokens / 8; ++i) {
      own.of_tokens[i] = *reinterpret_cast<const float2*>(
          &from.of_tokens[8 * i + threadIdx.x % 4 * 2]);
    }
    return own;
  }

  BlockScales scales;
};

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_FLOAT8_CUH_
