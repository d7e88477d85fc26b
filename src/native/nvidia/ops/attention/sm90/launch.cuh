#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_LAUNCH_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_LAUNCH_CUH_

#include "native/cuda/scratch.h"
#include "native/nvidia/ops/attention/choice.h"
#include "native/nvidia/ops/attention/sm90/kernel.cuh"
#include "native/nvidia/ops/attention/sm90/teams.h"

namespace infini::ops::nvidia::sm90 {

// Of the L2 cache, since each half of it keeps its own copy of what it reads.
inline constexpr int64_t kCachedBytes = 20 << 20;

template <typename S>
void LaunchTiles(const Context& context, const Attention& attention,
                 cuda::WriteSet writes) {
  Plan plan{};
  DescribeTensors(attention, S::kRows, S::kKeys, plan);
  plan.exponent_scale = ExponentScale(attention);
  plan.has_plain_scores = HasPlainScores(attention);

  cuda::Scratch scratch(context);
  int blocks = cuda::MultiprocessorCount(context);
  plan.counters = scratch.TakeCounters(Max(blocks, 2));  // Claims use two.
  if (S::kIsDecode && attention.requested_splits != 1) {
    const Teams teams = TeamsFor(attention.kv_heads, blocks);
    plan.team_size = teams.size;
    blocks = teams.size * teams.count;
    // With few keys, scheduling twice costs more than the head start gains.
    const int64_t key_blocks = int64_t{attention.batches} * attention.kv_heads *
                               (attention.max_keys / S::kKeys);
    plan.prefetches = key_blocks > 4 * blocks;
    plan.partials = scratch.Take<float>(Partials<S>::FloatsFor(
        blocks, attention.max_queries * attention.group()));
  } else {
    const int64_t head_bytes = int64_t{2} * sizeof(typename S::T) *
                               attention.head_size * Max(attention.max_keys, 1);
    plan.heads_in_cache = static_cast<int>(
        Clamp<int64_t>(kCachedBytes / head_bytes, 1, attention.kv_heads));
  }
  cuda::Launch<AttentionKernel<S>>(
      context, {blocks, S::kThreads, sizeof(typename S::Shared), writes},
      attention, plan);
}

template <typename T>
void Attend(const Context& context, const Attention& attention, bool is_decode,
            cuda::WriteSet writes) {
  cuda::VisitPaddedHeadSize(attention, [&](auto size) {
    using Decode = Shape<T, size, true>;
    static_assert(Decode::kRows == kMostDecodeRows);
    if (is_decode) return LaunchTiles<Decode>(context, attention, writes);
    LaunchTiles<Shape<T, size, false>>(context, attention, writes);
  });
}

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_LAUNCH_CUH_
