#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM80_LAUNCH_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM80_LAUNCH_CUH_

#include "native/nvidia/ops/attention/sm80/attend.h"
#include "native/nvidia/ops/attention/sm80/kernel.cuh"

namespace infini::ops::nvidia::sm80 {

// With more rows for a KV head, tiles of 16 would read its keys too often.
inline constexpr int kMostDecodeRows = 64;

template <typename S>
void LaunchTiles(const Context& context, const Attention& attention) {
  using T = typename S::T;
  Grid grid{};
  grid.row_blocks =
      CeilDiv(attention.max_queries * attention.group(), S::kRows);
  const auto is_aligned = [&](const Heads& heads, int size) {
    return attention.head_size * size % 16 == 0 &&
           heads.IsAligned(16 / size, size);
  };
  constexpr int kCacheSize = sizeof(typename S::Cache);
  grid.aligned = is_aligned(attention.q, sizeof(T)) &&
                 is_aligned(attention.out, sizeof(T)) &&
                 is_aligned(attention.k, kCacheSize) &&
                 is_aligned(attention.v, kCacheSize);
  const int64_t blocks =
      int64_t{attention.batches} * attention.kv_heads * grid.row_blocks;
  if (blocks == 0) return;

  cuda::Scratch scratch(context);
  if (S::kKeyWarps > 1) {
    grid.splits = cuda::PlanSplits(context, attention, blocks, S::kBlocksAtOnce,
                                   2 * S::kKeys, scratch);
  }
  const cuda::LaunchShape shape{blocks * grid.splits.count, kThreads,
                                sizeof(typename S::Shared)};
  // Decode waits for memory, so it has time to ask.
  if (HasPlainScores(attention)) {
    cuda::Launch<AttentionKernel<S, S::kKeyWarps == 1>>(context, shape,
                                                        attention, grid);
  } else {
    cuda::Launch<AttentionKernel<S, false>>(context, shape, attention, grid);
  }
  cuda::MergeSplits<T>(context, attention, grid.splits);
}

template <typename T, typename Cache, int kHeadSize>
void LaunchHeadSize(const Context& context, const Attention& attention) {
  if constexpr (std::is_same_v<T, Cache>) {
    if (attention.max_queries * attention.group() > kMostDecodeRows) {
      return LaunchTiles<Shape<T, T, kHeadSize, false>>(context, attention);
    }
  }
  LaunchTiles<Shape<T, Cache, kHeadSize, true>>(context, attention);
}

template <typename T, typename Cache>
void Attend(const Context& context, const Attention& attention) {
  cuda::VisitPaddedHeadSize(attention, [&](auto size) {
    LaunchHeadSize<T, Cache, size>(context, attention);
  });
}

}  // namespace infini::ops::nvidia::sm80

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM80_LAUNCH_CUH_
