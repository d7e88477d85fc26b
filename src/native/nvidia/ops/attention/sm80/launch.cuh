#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM80_LAUNCH_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM80_LAUNCH_CUH_

#include "native/cuda/scratch.h"
#include "native/nvidia/ops/attention/sm80/attend.h"
#include "native/nvidia/ops/attention/sm80/kernel.cuh"

namespace infini::ops::nvidia::sm80 {

// With more rows for a KV head, tiles of 16 would read its keys too often.
inline constexpr int kMostDecodeRows = 64;

// As many splits as keep all the blocks resident at once.
template <typename S>
int ChooseSplits(const Context& context, const Attention& attention,
                 int64_t blocks) {
  constexpr int kFewestKeys = 2 * S::kKeys;
  const int keys =
      Min(attention.max_keys, attention.window_left + attention.max_queries);
  const int64_t resident =
      cuda::MultiprocessorCount(context) * S::kBlocksAtOnce;
  const int64_t wanted =
      attention.requested_splits > 0
          ? attention.requested_splits
          : Min<int64_t>(resident / blocks, keys / kFewestKeys);
  return static_cast<int>(Clamp<int64_t>(wanted, 1, kMostSplits));
}

template <typename S>
void LaunchTiles(const Context& context, const Attention& attention) {
  using T = typename S::T;
  Grid grid{};
  grid.row_blocks =
      CeilDiv(attention.max_queries * attention.group(), S::kRows);
  grid.aligned = attention.head_size % kChunk == 0;
  for (const Heads& heads :
       {attention.q, attention.k, attention.v, attention.out}) {
    grid.aligned &= heads.IsAligned(kChunk, sizeof(T));
  }
  const int64_t blocks =
      int64_t{attention.batches} * attention.kv_heads * grid.row_blocks;
  if (blocks == 0) return;

  cuda::Scratch scratch(context);
  Splits& splits = grid.splits;
  if (S::kKeyWarps > 1)
    splits.count = ChooseSplits<S>(context, attention, blocks);
  if (splits.count > 1) {
    const int64_t vectors = int64_t{attention.batches} * attention.heads *
                            attention.max_queries * splits.count;
    splits.outputs = scratch.Take<float>(vectors * (attention.head_size + 1));
    splits.log2_totals = splits.outputs + vectors * attention.head_size;
  }
  const cuda::LaunchShape shape{blocks * splits.count, kThreads,
                                sizeof(typename S::Shared)};
  if (HasPlainScores(attention)) {
    cuda::Launch<AttentionKernel<S, true>>(context, shape, attention, grid);
  } else {
    cuda::Launch<AttentionKernel<S, false>>(context, shape, attention, grid);
  }
  if (splits.count > 1) MergeSplits<T>(context, attention, splits);
}

template <typename T, int kHeadSize>
void LaunchHeadSize(const Context& context, const Attention& attention) {
  if (attention.max_queries * attention.group() <= kMostDecodeRows) {
    return LaunchTiles<Shape<T, kHeadSize, true>>(context, attention);
  }
  LaunchTiles<Shape<T, kHeadSize, false>>(context, attention);
}

template <typename T>
void Attend(const Context& context, const Attention& attention) {
  VisitPaddedHeadSize(attention, [&](auto size) {
    LaunchHeadSize<T, size>(context, attention);
  });
}

}  // namespace infini::ops::nvidia::sm80

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM80_LAUNCH_CUH_
