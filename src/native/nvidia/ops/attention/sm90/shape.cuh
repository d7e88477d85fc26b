// How a block of threads divides its work, and what its warps share.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_SHAPE_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_SHAPE_CUH_

#include "native/nvidia/ops/attention/sm90/plan.h"
#include "native/nvidia/ops/attention/softmax.cuh"
#include "native/nvidia/ptx/wgmma.cuh"
#include "native/nvidia/tile/ring.cuh"
#include "native/nvidia/tile/strips.cuh"

namespace infini::ops::nvidia::sm90 {

// Some rows of one sequence and KV head, and the keys that one block takes of
// theirs.
struct Tile {
  // Blind rows count as sound here, since one warp redoes all the rest.
  __device__ bool IsSound(int row, float log2_total) const {
    return cuda::IsSound(log2_total) |
           ((log2_total == -kInfinity) & (row < blind_rows));
  }

  RowBlock block;
  int rows;           // 0 ends the work.
  KeyRange keys;      // Never empty, and in pages it begins on a whole box.
  KeyRange unmasked;  // What every row sees.
  int blind_rows;     // So many of the first rows see no key.
  // Where the keys are split, the blocks that share them.
  int sharers;
  int first_sharer;
};

// Some of a tile's rows, a bit for each.
struct RowSet {
  static constexpr int kWords = 4;

  __device__ void Add(int row) { atomicOr(&words[row / 32], 1U << row % 32); }

  // A whole warp must call it.
  __device__ unsigned TakeWord(int word) {
    const bool is_leader = threadIdx.x % 32 == 0;
    return __shfl_sync(~0U, is_leader ? atomicExch(&words[word], 0) : 0, 0);
  }

  unsigned words[kWords];
};

template <typename Element, int kPaddedHeadSize, bool kDecode>
struct Shape {
  using T = Element;
  static constexpr int kHeadSize = kPaddedHeadSize;
  static constexpr bool kIsDecode = kDecode;
  // Warpgroups that compute, 64 rows each. One more schedules and loads.
  static constexpr int kConsumers = kIsDecode ? 1 : 2;
  static constexpr int kThreads = (kConsumers + 1) * ptx::kWarpgroupSize;
  static constexpr int kRows = 64 * kConsumers;
  static constexpr int kKeys = kIsDecode || kHeadSize > 128 ? 64 : 128;
  static constexpr int kQueryStages = kHeadSize > 128 ? 1 : 2;
  // 64 KB in flight fills the memory's queues. With more, some multiprocessors
  // starve.
  static constexpr int kKeyStages = Max(16 * 1024 / (kKeys * kHeadSize), 2);
  static constexpr int kTileStages = 3;
  // One that has loaded a sequence's last values must wait to clear the rest.
  // Decode's tiles are short, so two warps divide the stages.
  static constexpr int kValueWarps = kIsDecode ? 2 : 1;

  using Queries = Strips<T, kRows, kHeadSize>;
  using Keys = Strips<T, kKeys, kHeadSize>;
  using Scores = Fragments<1, kKeys>;
  using Outputs = Fragments<1, kHeadSize>;
  using Softmax = RunningSoftmax<2>;

  // Of a consumer's thread. The consumers come first.
  static __device__ int RowOf(int own_row) {
    return threadIdx.x / 32 * 16 + own_row * 8 + threadIdx.x % 32 / 4;
  }

  struct Shared {
    Queries queries[kQueryStages];
    Keys keys[kKeyStages];
    Keys values[kKeyStages];
    Tile tiles[kTileStages];
    // The consumers mark these, and then arrive at `stored`.
    RowSet unsound_rows[kTileStages];
    ptx::Barrier stored[kTileStages];
    Ring<kQueryStages> query_ring;
    Ring<kKeyStages> key_ring;
    Ring<kKeyStages> value_ring;
    Ring<kTileStages> tile_ring;
    ptx::Barrier edge_values[kValueWarps];
  };
};

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_SHAPE_CUH_
