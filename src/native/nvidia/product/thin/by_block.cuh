// The thin skeleton's format for e4m3 with scales by block. A warp's step lies
// within one block.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_BY_BLOCK_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_BY_BLOCK_CUH_

#include "native/nvidia/product/block_scales.h"
#include "native/nvidia/product/thin/plain.cuh"

namespace infini::ops::nvidia::thin {

struct ByBlock {
  using Codes = Plain<Float8E4M3>;
  using Input = Float8E4M3;
  using Sum = float;

  struct Row {
    Codes::Row codes;
    int scales;  // An offset.
  };

  struct Piece {
    Chunk codes;
    float scale;
  };

  static constexpr bool kIsByBlock = true;

  __device__ Row RowAt(int64_t row) const {
    return {codes.RowAt(row), scales.of_weight.OffsetOf(static_cast<int>(row))};
  }

  // A lane past the depth has no scale, so the first of a row's four gives it.
  __device__ Piece Load(Row row, int depth, uint64_t policy) const {
    return {Codes::Load(row.codes, depth, policy),
            *scales.of_weight.AtOffset(row.scales, BlockOf(depth))};
  }

  __device__ float TokenScale(int token, int depth) const {
    return *scales.of_tokens.At(token, BlockOf(depth));
  }

  // The inputs and their scales are of two tokens, 8 apart.
  static __device__ void MultiplyAdd(float (&sums)[4], const Chunk* inputs,
                                     const float* input_scales,
                                     const Piece& piece) {
    float parts[4] = {};
    Codes::MultiplyAdd(parts, inputs[0], inputs[1], piece.codes);
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      const int row = threadIdx.x % 4 * 2 + i;
      const float scale = __shfl_sync(~0U, piece.scale, 4 * row);
      sums[i] += parts[i] * (scale * input_scales[0]);
      sums[i + 2] += parts[i + 2] * (scale * input_scales[1]);
    }
  }

  static __device__ int BlockOf(unsigned depth) { return depth / kScaleBlock; }

  Codes codes;
  BlockScales scales;
};

}  // namespace infini::ops::nvidia::thin

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_BY_BLOCK_CUH_
