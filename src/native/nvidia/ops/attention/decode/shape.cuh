// How a block's warps divide a tile, and what they share.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_DECODE_SHAPE_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_DECODE_SHAPE_CUH_

#include "native/nvidia/ops/attention/cache_maps.h"
#include "native/nvidia/ops/attention/decode/attend.h"
#include "native/nvidia/ops/attention/decode/vectors.cuh"
#include "native/nvidia/ops/attention/softmax.cuh"
#include "native/nvidia/ops/attention/split/merge.cuh"
#include "native/nvidia/ptx/pinned.cuh"
#include "native/nvidia/tile/ring.cuh"

namespace infini::ops::nvidia::decode {

// Warps that compute come first. Then one loads the keys, and one the values.
inline constexpr int kConsumers = 4;
inline constexpr int kConsumerThreads = 32 * kConsumers;
inline constexpr int kLoaderThreads = 64;
inline constexpr int kWarpRows = 16;
inline constexpr int kTileStages = 4;
inline constexpr int kMostSlices = 20;

struct Plan {
  CacheMaps maps;
  Sharing sharing;
  int slices;             // In the ring, and at least one for each consumer.
  bool has_whole_chunks;  // Vectors are of 16-byte pieces. Otherwise, of 8.
};

// The consumers that divide a tile's rows, and so read the same keys. Crews
// take slices of keys in turn.
struct Crew {
  __device__ Crew(int warp, int rows)
      : bits(rows <= kWarpRows       ? 0
             : rows <= 2 * kWarpRows ? 1
                                     : 2),
        number(warp >> bits),
        first_row((warp - (number << bits)) * kWarpRows) {}

  __device__ int count() const { return kConsumers >> bits; }

  int bits;  // The logarithm of its size.
  int number;
  int first_row;  // Of this warp.
};

template <typename Element, typename CacheElement, int kChannels>
struct Shape {
  using T = Element;
  using Cache = CacheElement;
  static constexpr bool kIsFloat8 = sizeof(Cache) == 1;
  static constexpr int kHeadSize = kChannels;
  static constexpr int kBytes = kHeadSize * sizeof(Cache);
  static constexpr int kSliceKeys = kBytes > 256 ? 16 : 32;

  using Vectors = decode::Vectors<kSliceKeys, kBytes>;
  using Scores = Fragments<1, kSliceKeys>;
  using Outputs = Fragments<1, kHeadSize>;
  using Softmax = RunningSoftmax<2>;

  // The channel of a thread's output `i`. With float8 values, one tile of sums
  // has the even channels of 16, and the next the odd ones.
  static __device__ int ChannelOf(int i) {
    const int column = Outputs::FirstColumn() + Outputs::ColumnStep(i);
    return kIsFloat8 ? i / 4 * 16 + column % 8 * 2 + i / 2 % 2 : column;
  }

  struct Slice {
    Vectors keys;
    Vectors values;
  };

  // Of each warp, at a time.
  static constexpr int kPartRows = kHeadSize >= 128 ? 4 : 8;

  // A warp's result for one row.
  struct alignas(16) Part {
    float sums[kHeadSize];
    float largest;
    float weight;
    float padding[6];
  };

  // The ring's slices follow it.
  struct alignas(1024) Shared {
    __device__ Slice& SliceAt(int stage) {
      return reinterpret_cast<Slice*>(this + 1)[stage];
    }

    Part parts[kConsumers * kPartRows];
    Tile tiles[kTileStages];
    UnsoundSplitRows unsound;
    Ring<kTileStages> tile_ring;
    Ring<kMostSlices> slice_ring;
  };
};

}  // namespace infini::ops::nvidia::decode

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_DECODE_SHAPE_CUH_
