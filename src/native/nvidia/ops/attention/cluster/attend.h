#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_CLUSTER_ATTEND_H_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_CLUSTER_ATTEND_H_

#include "native/nvidia/ops/attention/pass.h"

namespace infini::ops::nvidia::cluster {

inline constexpr int kRows = 8;  // Of a tile. Each has a warp to merge it.
inline constexpr int kWarps = kRows;
inline constexpr int kSliceKeys = 16;  // What a warp takes at a time.
inline constexpr int kBlockKeys = kWarps * kSliceKeys;
inline constexpr int kWidestHead = 128;
inline constexpr int kMostBlocks = 8;
inline constexpr int kMostClusters = 16;

// Those that take a tile.
struct Team {
  int blocks;    // Of a cluster: a power of two.
  int clusters;  // All but the first leave at once, unless the keys are many.
};

// A tile has one KV head's rows: a sequence's, or a packed token's.
inline int64_t TileCount(const Attention& attention) {
  return int64_t{attention.query_offsets ? attention.total_queries
                                         : attention.batches} *
         attention.kv_heads;
}

inline int64_t TileRows(const Attention& attention) {
  return int64_t{attention.query_offsets ? 1 : attention.max_queries} *
         attention.group();
}

void Attend(const Context& context, const Attention& attention,
            const Pass& pass, Team team, cuda::WriteSet writes);

}  // namespace infini::ops::nvidia::cluster

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_CLUSTER_ATTEND_H_
