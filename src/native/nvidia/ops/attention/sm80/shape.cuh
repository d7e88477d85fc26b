#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM80_SHAPE_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM80_SHAPE_CUH_

// How a block's four warps divide its rows and keys.

#include "native/nvidia/ops/attention/sm80/tile.cuh"
#include "native/nvidia/ops/attention/softmax.cuh"

namespace infini::ops::nvidia::sm80 {

template <typename Element, typename CacheElement, int kPaddedHeadSize,
          bool kIsDecode>
struct Shape {
  using T = Element;
  using Cache = CacheElement;
  static constexpr bool kIsFloat8 = sizeof(Cache) == 1;
  static constexpr int kHeadSize = kPaddedHeadSize;

  // In decode the warps share 16 rows and divide the keys. In prefill they
  // divide the rows, 32 each where the registers allow: each key read from
  // shared memory then feeds two products.
  static constexpr int kKeyWarps = kIsDecode ? 4 : 1;
  static constexpr int kRowTiles = kIsDecode || kHeadSize > 128 ? 1 : 2;
  static constexpr int kWarpRows = 16 * kRowTiles;
  static constexpr int kRows = kWarpRows * 4 / kKeyWarps;
  static constexpr int kKeys = !kIsDecode && kHeadSize > 128
                                   ? 32
                                   : 128 / sizeof(Cache);
  static constexpr int kWarpKeys = kKeys / kKeyWarps;
  static constexpr int kBlocksAtOnce = kIsDecode && kHeadSize <= 128 ? 4 : 2;

  static __device__ int Warp() { return threadIdx.x / 32; }
  static __device__ int Lane() { return threadIdx.x % 32; }
  static __device__ int WarpFirstRow() {
    return kIsDecode ? 0 : Warp() * kWarpRows;
  }
  static __device__ int WarpFirstKey() {
    return kIsDecode ? Warp() * kWarpKeys : 0;
  }

  // A thread holds parts of two rows of each tile: its `kOwnRows`.
  static constexpr int kOwnRows = 2 * kRowTiles;
  static __device__ int RowOf(int own_row) {
    return WarpFirstRow() + own_row * 8 + Lane() / 4;
  }

  using Scores = Fragments<kRowTiles, kWarpKeys>;
  using Outputs = Fragments<kRowTiles, kHeadSize>;
  using Softmax = RunningSoftmax<kOwnRows>;

  // The channel of a thread's output `i`. With float8 values, one tile of sums
  // has the even channels of 16, and the next the odd ones.
  static __device__ int ChannelOf(int i) {
    const int column = Outputs::FirstColumn() + Outputs::ColumnStep(i);
    return kIsFloat8 ? i / 4 * 16 + column % 8 * 2 + i / 2 % 2 : column;
  }

  struct Shared {
    Tile<T, kRows, kHeadSize> queries;
    union {
      struct {
        Tile<Cache, kKeys, kHeadSize> keys;
        Tile<Cache, kKeys, kHeadSize> values;
      } loaded;
      // After the last key, in decode.
      float warp_outputs[kKeyWarps][16][kHeadSize];
    };
    float warp_log2_totals[kKeyWarps][16];
    // Where vectors lie in global memory, so that paging costs no registers.
    T* row_vectors[kRows];
    Cache* key_vectors[kKeys];
    Cache* value_vectors[2][kKeys];
  };
};

}  // namespace infini::ops::nvidia::sm80

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM80_SHAPE_CUH_
