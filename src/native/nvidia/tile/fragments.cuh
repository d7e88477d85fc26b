#ifndef INFINI_OPS_NATIVE_NVIDIA_TILE_FRAGMENTS_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_TILE_FRAGMENTS_CUH_

#include "native/nvidia/ptx/math.cuh"

namespace infini::ops::nvidia {

// A warp's rows of sums, as tiles of 16 x 8 spread over its lanes. A thread has
// a quarter of each of its "own" rows, which lie 8 apart.
template <int kRowTiles, int kColumns>
struct Fragments {
  static constexpr int kOwnRows = 2 * kRowTiles;
  static constexpr int kOwnColumns = kColumns / 4;

  static __device__ int RowOf(int own_row) {
    return own_row * 8 + threadIdx.x % 32 / 4;
  }

  // Own column i is column `FirstColumn() + ColumnStep(i)`.
  static __device__ int FirstColumn() { return threadIdx.x % 4 * 2; }
  static constexpr __device__ int ColumnStep(int i) {
    return i / 2 * 8 + i % 2;
  }

  __device__ float& At(int own_row, int i) {
    return tiles[own_row / 2][i / 2][own_row % 2 * 2 + i % 2];
  }

  // Calls `body(i, value)` on this thread's part of one of its rows.
  template <typename Body>
  __device__ void ForEachIn(int own_row, Body body) {
#pragma unroll
    for (int i = 0; i < kOwnColumns; ++i) body(i, At(own_row, i));
  }

  __device__ void Scale(int own_row, float factor) {
    ForEachIn(own_row, [&](int, float& value) { value *= factor; });
  }

  // 16 columns as the left factor of a product: two tiles of sums are laid out
  // just as one tile of factors is.
  template <typename T>
  __device__ void NarrowInto(uint32_t (&factors)[4], int row_tile,
                             int step) const {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const float* const pair = &tiles[row_tile][2 * step + i / 2][i % 2 * 2];
      factors[i] = ptx::NarrowPair<T>(pair[0], pair[1]);
    }
  }

  float tiles[kRowTiles][kColumns / 8][4] = {};
};

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_TILE_FRAGMENTS_CUH_
