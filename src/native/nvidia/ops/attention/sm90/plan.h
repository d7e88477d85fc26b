// What the host works out for one launch.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_PLAN_H_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_PLAN_H_

#include <cuda.h>

#include "core/context.h"
#include "native/cuda/last_kernel.h"
#include "native/nvidia/tensor_map.h"
#include "ops/attention/attention.h"

namespace infini::ops::nvidia::sm90 {

// Vectors lie in shared memory as `Strips` of this many channels.
inline constexpr int kStripWidth = kSwizzledBytes / 2;

struct Plan {
  CUtensorMap q;  // Channels, heads, tokens, sequences.
  CUtensorMap k;  // Channels, tokens, heads, sequences or pages.
  CUtensorMap v;
  int tile_queries;  // A tile has these queries of each head of a group.
  int box_keys;      // Keys that one copy brings; they never straddle pages.
  float exponent_scale;
  bool has_plain_scores;

  // For whole tiles.
  int heads_in_cache;  // The KV heads whose keys fit the L2 cache together.

  // For split keys; `partials` is null without them.
  int team_size;  // See `Teams`.
  float* partials;
  bool prefetches;

  unsigned* counters;  // They start as zeros, and are left so.
};

// Sets the maps, and the sizes of their boxes.
void DescribeTensors(const Attention& attention, int tile_rows, int block_keys,
                     Plan& plan);

// Each type is compiled in a file of its own.
template <typename T>
void Attend(const Context& context, const Attention& attention, bool is_decode,
            cuda::WriteSet writes);

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_PLAN_H_
