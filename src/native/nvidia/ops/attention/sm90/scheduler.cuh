// Which tiles a block takes. One warp works it out on the device, from the real
// lengths, so a captured graph stays balanced when they change.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_SCHEDULER_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_SCHEDULER_CUH_

#include "native/nvidia/ops/attention/head_start.cuh"
#include "native/nvidia/ops/attention/sequence_walk.cuh"
#include "native/nvidia/ops/attention/sm90/plan.h"

namespace infini::ops::nvidia::sm90 {

// Blocks claim tiles as they become free. Within a sequence, a few KV heads at
// a time stay in the L2 cache, and their longest tiles go first.
template <typename Take>
__device__ void ClaimTiles(const Attention& attention, const Plan& plan,
                           Take take) {
  const auto tiles_of = [&](const Sequence& sequence) {
    return plan.by_tile_queries.Divide(sequence.queries + plan.tile_queries -
                                       1);
  };
  SequenceWalk walk(attention, [&](const Sequence& sequence) {
    return plan.pass.Takes(sequence) ? tiles_of(sequence) * attention.kv_heads
                                     : 0;
  });
  const bool is_leader = threadIdx.x % 32 == 0;
  const int rows = plan.tile_queries * attention.group();
  Sequence sequence;
  for (unsigned item = blockIdx.x, first_item;
       walk.Seek(item, sequence, first_item);) {
    const unsigned tiles = tiles_of(sequence);
    const unsigned number = item - first_item;
    const unsigned section = tiles * plan.heads_in_cache;
    const unsigned first_head =
        number < section ? 0 : number / section * plan.heads_in_cache;
    const unsigned heads =
        Min<unsigned>(plan.heads_in_cache, attention.kv_heads - first_head);
    const unsigned within = number - first_head * tiles;
    Tile tile =
        Tile::Of(attention,
                 {sequence, static_cast<int>(first_head + within % heads),
                  static_cast<int>(tiles - 1 - within / heads) * rows},
                 rows);
    if (tile.keys.begin > 0)
      tile.keys.begin -= tile.keys.begin % plan.key_multiple;
    take(tile);
    item = gridDim.x +
           __shfl_sync(~0U, is_leader ? atomicAdd(&plan.counters[0], 1) : 0, 0);
  }
  // The last block to finish claiming clears the count.
  AwaitData(plan.pass);
  if (is_leader && atomicInc(&plan.counters[1], gridDim.x - 1) == gridDim.x - 1)
    plan.counters[0] = 0;
}

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_SCHEDULER_CUH_
