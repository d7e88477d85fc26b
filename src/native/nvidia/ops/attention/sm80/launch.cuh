#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM80_LAUNCH_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM80_LAUNCH_CUH_

#include "native/nvidia/ops/attention/sm80/attend.h"
#include "native/nvidia/ops/attention/sm80/kernel.cuh"

namespace infini::ops::nvidia::sm80 {

template <typename S>
void LaunchTiles(const Context& context, const Attention& attention,
                 cuda::WriteSet writes) {
  using T = typename S::T;
  Grid grid{};
  grid.row_blocks =
      CeilDiv(attention.max_queries * attention.group(), S::kRows);
  const auto is_aligned = [&](const Heads& heads, int size) {
    return attention.head_size * size % 16 == 0 &&
           attention.value_size * size % 16 == 0 &&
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
  const cuda::LaunchConfig config{blocks * grid.splits.count, kThreads,
                                  sizeof(typename S::Shared), writes};
  // Decode waits for memory, so it has time to ask.
  if (HasPlainScores(attention)) {
    cuda::Launch<AttentionKernel<S, S::kKeyWarps == 1>>(context, config,
                                                        attention, grid);
  } else {
    cuda::Launch<AttentionKernel<S, false>>(context, config, attention, grid);
  }
  cuda::MergeSplits<T, typename S::Cache>(context, attention, grid.splits,
                                          writes);
}

template <typename T, typename Cache>
void Attend(const Context& context, const Attention& attention, bool is_decode,
            cuda::WriteSet writes) {
  cuda::VisitPaddedHeadSize(attention, [&](auto size) {
    if constexpr (std::is_same_v<T, Cache>) {
      if (!is_decode)
        return LaunchTiles<Shape<T, T, size, false>>(context, attention,
                                                     writes);
    }
    LaunchTiles<Shape<T, Cache, size, true>>(context, attention, writes);
  });
}

}  // namespace infini::ops::nvidia::sm80

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM80_LAUNCH_CUH_
