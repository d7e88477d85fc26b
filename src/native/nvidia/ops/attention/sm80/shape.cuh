// How a block's four warps divide its rows.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM80_SHAPE_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM80_SHAPE_CUH_

#include "native/nvidia/ops/attention/sm80/vectors.cuh"
#include "native/nvidia/ops/attention/softmax.cuh"

namespace infini::ops::nvidia::sm80 {

template <typename Element, int kPaddedHeadSize>
struct Shape {
  using T = Element;
  static constexpr int kHeadSize = kPaddedHeadSize;

  // A warp has 32 rows where the registers allow: each key read from shared
  // memory then feeds two products.
  static constexpr int kRowTiles = kHeadSize > 128 ? 1 : 2;
  static constexpr int kWarpRows = 16 * kRowTiles;
  static constexpr int kRows = 4 * kWarpRows;
  static constexpr int kKeys = kHeadSize > 128 ? 32 : 64;

  static __device__ int Lane() { return threadIdx.x % 32; }
  static __device__ int WarpFirstRow() { return threadIdx.x / 32 * kWarpRows; }

  using Scores = Fragments<kRowTiles, kKeys>;
  using Outputs = Fragments<kRowTiles, kHeadSize>;
  using Softmax = RunningSoftmax<Scores::kOwnRows>;

  struct Shared {
    Vectors<T, kRows, kHeadSize> queries;
    Vectors<T, kKeys, kHeadSize> keys;
    Vectors<T, kKeys, kHeadSize> values;
    // Where vectors lie in global memory, so that paging costs no registers.
    T* row_vectors[kRows];
    const T* key_vectors[kKeys];
    const T* value_vectors[2][kKeys];
  };
};

}  // namespace infini::ops::nvidia::sm80

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM80_SHAPE_CUH_
