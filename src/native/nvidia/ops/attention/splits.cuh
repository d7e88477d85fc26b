#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SPLITS_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SPLITS_CUH_

// Splitting the keys of few rows among several blocks, and merging what they
// find.

#include "native/cuda/device/pack.cuh"
#include "native/cuda/device/reduce.cuh"
#include "native/cuda/launch.cuh"
#include "native/nvidia/ops/attention/row_block.cuh"
#include "native/nvidia/ptx/math.cuh"

namespace infini::ops::nvidia {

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

// A block for each row, and a thread for each channel or split.
template <typename T>
__global__ void __launch_bounds__(kMaxHeadSize)
    MergeSplitsKernel(const Attention attention, const Splits splits) {
  cuda::AwaitEarlierKernels();
  const unsigned rows = attention.max_queries * attention.group();
  const unsigned head = blockIdx.x / rows;
  const RowBlock block{attention.SequenceAt(head / attention.kv_heads),
                       static_cast<int>(head % attention.kv_heads),
                       static_cast<int>(blockIdx.x % rows)};
  if (block.RowCount(attention) <= 0) return;
  const int64_t first = splits.IndexOf(attention, block, 0, 0);

  __shared__ float weights[kMaxHeadSize];
  const float own = threadIdx.x < splits.count
                        ? splits.log2_totals[first + threadIdx.x]
                        : -kInfinity;
  const float shift = Shift(cuda::ReduceTeam(own, cuda::Larger()));
  weights[threadIdx.x] = ptx::Exp2(own - shift);
  const float total = cuda::ReduceTeam(weights[threadIdx.x], cuda::Plus());
  if (threadIdx.x == 0)
    block.StoreLogSumExp(attention, 0, shift + log2f(total));
  if (threadIdx.x >= attention.head_size) return;

  const float* const outputs =
      splits.outputs + first * attention.head_size + threadIdx.x;
  float sum = 0;
#pragma unroll 16
  for (int split = 0; split < splits.count; ++split) {
    sum += weights[split] * outputs[split * attention.head_size];
  }
  block.VectorOf<T>(attention, attention.out, 0)[threadIdx.x] =
      cuda::Narrow<T>(total == 0 ? 0 : sum / total);
}

template <typename T>
void MergeSplits(const Context& context, const Attention& attention,
                 const Splits& splits) {
  const int64_t rows =
      int64_t{attention.batches} * attention.heads * attention.max_queries;
  const unsigned threads =
      attention.head_size <= kMostSplits ? kMostSplits : kMaxHeadSize;
  cuda::Launch<MergeSplitsKernel<T>>(context, {rows, threads}, attention,
                                     splits);
}

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SPLITS_CUH_
