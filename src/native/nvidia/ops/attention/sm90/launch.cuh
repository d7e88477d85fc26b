#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_LAUNCH_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_LAUNCH_CUH_

#include <numeric>

#include "native/cuda/scratch.h"
#include "native/nvidia/ops/attention/sm90/kernel.cuh"

namespace infini::ops::nvidia::sm90 {

// Of the L2 cache, since each half of it keeps its own copy of what it reads.
inline constexpr int64_t kCachedBytes = 20 << 20;
inline constexpr int kLargestTeam = 8;

template <typename S>
void LaunchTiles(const Context& context, const Attention& attention) {
  Plan plan{};
  DescribeTensors(attention, S::kRows, S::kKeys, plan);
  plan.exponent_scale = ExponentScale(attention);
  plan.has_plain_scores = HasPlainScores(attention);

  cuda::Scratch scratch(context);
  int blocks = cuda::MultiprocessorCount(context);
  plan.counters = scratch.TakeCounters(blocks);
  if (S::kIsDecode && attention.requested_splits != 1) {
    plan.team_size = std::gcd(attention.kv_heads, kLargestTeam);
    blocks -= blocks % plan.team_size;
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
      context, {blocks, S::kThreads, sizeof(typename S::Shared)}, attention,
      plan);
}

template <typename T, int kHeadSize>
void LaunchHeadSize(const Context& context, const Attention& attention) {
  using Decode = Shape<T, kHeadSize, true>;
  if (attention.max_queries * attention.group() <= Decode::kRows)
    return LaunchTiles<Decode>(context, attention);
  LaunchTiles<Shape<T, kHeadSize, false>>(context, attention);
}

template <typename T>
void Attend(const Context& context, const Attention& attention) {
  cuda::VisitPaddedHeadSize(attention, [&](auto size) {
    LaunchHeadSize<T, size>(context, attention);
  });
}

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_LAUNCH_CUH_
