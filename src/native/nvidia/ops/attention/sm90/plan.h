// What the host works out for one launch.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_PLAN_H_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_PLAN_H_

#include <cuda.h>

#include "native/cuda/scratch.h"
#include "native/nvidia/ops/attention/cache_maps.h"
#include "native/nvidia/ops/attention/split/sharing.h"

namespace infini::ops::nvidia::sm90 {

// Vectors lie in shared memory as `Strips` of this many channels.
inline constexpr int kStripWidth = kSwizzledBytes / 2;

struct Plan {
  CUtensorMap q;  // Channels, heads, tokens, sequences.
  CacheMaps cache;
  Pass pass;
  Sharing sharing;   // It has no teams unless keys are split.
  int tile_queries;  // A tile has these queries of each head of a group.
  Divisor by_tile_queries;
  int key_multiple;    // A tile's first key is a multiple of this.
  int heads_in_cache;  // The KV heads whose keys fit the L2 cache together.
  float exponent_scale;
  bool has_plain_scores;
  unsigned* counters;  // Two, which start as zeros and are left so.
};

// For a kernel with tiles of `rows` by `keys`.
Plan PlanTiles(const Attention& attention, const Pass& pass,
               const Sharing& sharing, int rows, int keys,
               cuda::Scratch& scratch);

int BlocksFor(const Attention& attention, const Plan& plan,
              int multiprocessors);

inline int TileQueries(const Attention& attention, int rows) {
  return Min(rows / attention.group(), attention.max_queries);
}

// Whether small heads should have three consumers to a block, and not two. The
// third hides more of the softmax, but taller tiles waste more.
bool PrefersTallTiles(const Attention& attention, int multiprocessors);

// The keys of a step of the general kernel.
constexpr int GeneralKeys(int channels) {
  return channels > 128 ? 64 : channels > 64 ? 96 : 128;
}

inline SplitKernel SplitKernelFor(const Attention& attention) {
  const int channels = PaddedHeadSize(attention.head_size);
  return {TileQueries(attention, kMostSplitRows) * attention.group(),
          GeneralKeys(channels),
          channels,
          sizeof(Float16),
          /*blocks_at_once=*/1,
          /*merge_steps=*/5};
}

// Each instance is compiled in a file of its own. See `Shape` for `kIsGeneral`.
template <typename T, bool kIsGeneral>
void Attend(const Context& context, const Attention& attention,
            const Pass& pass, const Sharing& sharing, cuda::Scratch& scratch,
            cuda::WriteSet writes);

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_PLAN_H_
