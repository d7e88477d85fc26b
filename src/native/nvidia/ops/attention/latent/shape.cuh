// What the warpgroups of latent decode share.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_LATENT_SHAPE_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_LATENT_SHAPE_CUH_

#include "native/nvidia/ops/attention/latent/attend.h"
#include "native/nvidia/ops/attention/sm90/products.cuh"
#include "native/nvidia/ops/attention/sm90/store_vector.cuh"
#include "native/nvidia/ops/attention/softmax.cuh"
#include "native/nvidia/ops/attention/split/merge.cuh"
#include "native/nvidia/tile/ring.cuh"

namespace infini::ops::nvidia::latent {

inline constexpr int kKeySize = LatentCoverage::kWidestKey;
inline constexpr int kValueSize = LatentCoverage::kWidestValue;
inline constexpr int kRows = kDecodeRows;
inline constexpr int kKeys = kKernel.keys;
inline constexpr int kSummers = 2;
inline constexpr int kLatentStages = 4;
inline constexpr int kMessageStages = 2;
inline constexpr int kTileStages = 2;
inline constexpr int kSummerBarrier = 1;
inline constexpr int kScorerBarrier = 2;
inline constexpr int kLoaderBarrier = 3;

using Scores = Fragments<1, kKeys>;

__device__ inline int GroupThread() {
  return threadIdx.x % ptx::kWarpgroupSize;
}
__device__ inline int WarpFirstRow() { return GroupThread() / 32 * 16; }

// From each thread of the scorer to its twins in the summers, which hold the
// same rows.
struct Message {
  union {
    uint4 weights[kKeys / 16][ptx::kWarpgroupSize];
    RowTotal totals[2][ptx::kWarpgroupSize];  // After a tile's last weights.
    sm90::Exchange exchanges[4 * kSummers];   // Once the summers have those.
  };
  float decays[kRows / 2][2];
};

template <typename T>
struct Shared {
  using Queries = Strips<T, kRows, kKeySize>;
  using Latents = Strips<T, kKeys, kKeySize>;

  Queries queries;
  Latents latents[kLatentStages];
  Message messages[kMessageStages];
  Tile tiles[kTileStages];
  UnsoundSplitRows unsound_rows[kTileStages];
  Ring<kLatentStages> latent_ring;
  Ring<kMessageStages> message_ring;
  Ring<kTileStages> tile_ring;
};

}  // namespace infini::ops::nvidia::latent

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_LATENT_SHAPE_CUH_
