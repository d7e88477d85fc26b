#ifndef INFINI_OPS_NATIVE_CUDA_OPS_ATTENTION_PORTABLE_SPLITS_CUH_
#define INFINI_OPS_NATIVE_CUDA_OPS_ATTENTION_PORTABLE_SPLITS_CUH_

// Split-K for decode: several blocks share the keys of a few rows, and a second
// kernel merges their results.

#include "native/cuda/device/pack.cuh"
#include "native/cuda/device/reduce.cuh"
#include "native/cuda/launch.cuh"
#include "native/cuda/ops/attention/row_block.cuh"
#include "native/cuda/scratch.h"

namespace infini::ops::cuda {

inline constexpr int kMostSplits = 128;

// Each split's normalized output and base-2 log-sum-exp, for every row.
struct Splits {
  __device__ int64_t IndexOf(const Attention& attention, const RowBlock& block,
                             int row, int split) const {
    const int64_t head =
        int64_t{block.sequence.batch} * attention.kv_heads + block.kv_head;
    const int64_t rows = attention.max_queries * attention.group();
    return (head * rows + block.first_row + row) * count + split;
  }

  // Cut by the real length, so that a captured graph stays balanced.
  __device__ KeyRange ShareOf(KeyRange keys, int split, int multiple) const {
    const int size =
        RoundUp(CeilDiv(Max(keys.end - keys.begin, 0), count), multiple);
    const int begin = keys.begin + split * size;
    return {begin, Min(begin + size, keys.end)};
  }

  int count = 1;
  float* outputs = nullptr;
  float* log2_totals = nullptr;
};

// Where a block puts one of its rows: in the output, unless it is one of
// several splits.
template <typename T>
class SplitRow {
 public:
  __device__ SplitRow(const Attention& attention, const Splits& splits,
                      const RowBlock& block, int row, int split)
      : attention_(attention),
        splits_(splits),
        block_(block),
        row_(row),
        index_(splits.IndexOf(attention, block, row, split)),
        out_(block.VectorOf<T>(attention, attention.out, row)) {}

  // Then nothing is to be stored. Of a split, the merge decides.
  __device__ bool NeedsRedoing(float log2_total) const {
    return splits_.count == 1 && !IsSound(log2_total);
  }

  __device__ void Store(int channel, float value) const {
    if (splits_.count > 1) {
      splits_.outputs[index_ * attention_.value_size + channel] = value;
    } else {
      out_[channel] = Narrow<T>(value);
    }
  }

  __device__ void StoreTotal(float log2_total) const {
    if (splits_.count == 1)
      return block_.StoreLogSumExp(attention_, row_, log2_total);
    splits_.log2_totals[index_] = log2_total;
  }

 private:
  const Attention& attention_;
  const Splits& splits_;
  const RowBlock& block_;
  int row_;
  int64_t index_;
  T* out_;
};

// As many splits as keep all of a launch's `blocks` resident at once.
inline Splits PlanSplits(const Context& context, const Attention& attention,
                         int64_t blocks, int blocks_at_once, int fewest_keys,
                         Scratch& scratch) {
  if (attention.is_batch_invariant) return {};
  const int keys =
      Min(attention.max_keys, attention.window_left + attention.max_queries);
  const int64_t resident = MultiprocessorCount(context) * blocks_at_once;
  const int64_t wanted =
      attention.requested_splits > 0
          ? attention.requested_splits
          : Min<int64_t>(resident / blocks, keys / fewest_keys);
  const auto count = static_cast<int>(Clamp<int64_t>(wanted, 1, kMostSplits));
  if (count == 1) return {};
  const int64_t vectors = int64_t{attention.batches} * attention.heads *
                          attention.max_queries * count;
  auto* const outputs =
      scratch.Take<float>(vectors * (attention.value_size + 1));
  return {count, outputs, outputs + vectors * attention.value_size};
}

// A block for each row, and a thread for each channel or split.
template <typename T, typename Cache, typename Coverage>
__global__ void __launch_bounds__(Coverage::kWidestValue)
    MergeSplitsKernel(const Attention attention, const Splits splits) {
  AwaitEarlierKernels();
  const RowBlock block = RowBlock::At(
      attention, blockIdx.x, attention.max_queries * attention.group(), 1);
  if (block.RowCount(attention) <= 0) return;
  const int64_t first = splits.IndexOf(attention, block, 0, 0);

  // The first splits' outputs arrive while their weights are worked out.
  constexpr int kEarly = 16;
  const auto output_of = [&](int split) {
    return splits.outputs[(first + split) * attention.value_size + threadIdx.x];
  };
  const bool has_channel = threadIdx.x < attention.value_size;
  float early[kEarly];
#pragma unroll
  for (int split = 0; split < kEarly; ++split)
    early[split] = has_channel && split < splits.count ? output_of(split) : 0;

  __shared__ float weights[Coverage::kWidestValue];
  const float own = threadIdx.x < splits.count
                        ? splits.log2_totals[first + threadIdx.x]
                        : -kInfinity;
  const float shift = Shift(ReduceTeam(own, Larger()));
  weights[threadIdx.x] = exp2f(own - shift);
  const float total = ReduceTeam(weights[threadIdx.x], Plus());
  const float log2_total = shift + log2f(total);
  if (threadIdx.x == 0 && IsSound(log2_total))
    block.StoreLogSumExp(attention, 0, log2_total);
  if (has_channel) {
    float sum = 0;
#pragma unroll
    for (int split = 0; split < kEarly; ++split)
      sum += weights[split] * early[split];
#pragma unroll 16
    for (int split = kEarly; split < splits.count; ++split)
      sum += weights[split] * output_of(split);
    T* const out = block.VectorOf<T>(attention, attention.out, 0);
    if (IsSound(log2_total)) out[threadIdx.x] = Narrow<T>(sum / total);
  }
  if (threadIdx.x < kWarpSize && !IsSound(log2_total))
    block.Redo<T, Cache, Coverage>(attention, 0);
}

template <typename T, typename Cache, typename Coverage = HeadCoverage>
void MergeSplits(const Context& context, const Attention& attention,
                 const Splits& splits, WriteSet writes) {
  if (splits.count == 1) return;
  const int64_t rows =
      int64_t{attention.batches} * attention.heads * attention.max_queries;
  const unsigned threads = attention.value_size <= kMostSplits
                               ? kMostSplits
                               : Coverage::kWidestValue;
  Launch<MergeSplitsKernel<T, Cache, Coverage>>(
      context, {rows, threads, 0, writes}, attention, splits);
}

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_ATTENTION_PORTABLE_SPLITS_CUH_
