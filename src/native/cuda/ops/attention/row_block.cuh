#ifndef INFINI_OPS_NATIVE_CUDA_OPS_ATTENTION_ROW_BLOCK_CUH_
#define INFINI_OPS_NATIVE_CUDA_OPS_ATTENTION_ROW_BLOCK_CUH_

// What one block of threads attends to: consecutive rows of one sequence and
// KV head. A row is a query and one head of the group, so the group shares
// each key that is loaded.

#include "native/cuda/device/reduce.cuh"
#include "native/cuda/launch.cuh"
#include "ops/attention/redo_row.h"

namespace infini::ops::cuda {

struct RowBlock {
  // Each sequence's KV head has `count` tasks of `rows`. Neighbours share that
  // head in the L2 cache. The last rows, which see the most keys under a causal
  // mask, go first.
  static __device__ RowBlock At(const Attention& attention, unsigned task,
                                unsigned count, int rows) {
    const unsigned head = task / count;
    return {attention.SequenceAt(head / attention.kv_heads),
            static_cast<int>(head % attention.kv_heads),
            static_cast<int>(count - 1 - task % count) * rows};
  }
  __device__ int RowCount(const Attention& attention) const {
    return sequence.queries * attention.group() - first_row;
  }
  __device__ int QueryOf(const Attention& attention, int row) const {
    return attention.DivideByGroup(first_row + row);
  }
  __device__ int HeadOf(const Attention& attention, int row) const {
    return (kv_head - QueryOf(attention, row)) * attention.group() + first_row +
           row;
  }

  // Null past the sequence's last row.
  template <typename T>
  __device__ T* VectorOf(const Attention& attention, const Heads& heads,
                         int row) const {
    if (row >= RowCount(attention)) return nullptr;
    return attention.RowOf<T>(heads, sequence, QueryOf(attention, row),
                              HeadOf(attention, row));
  }

  __device__ KeyRange VisibleKeys(const Attention& attention, int row) const {
    return attention.VisibleKeys(sequence, QueryOf(attention, row));
  }

  // `log2_total` is -inf for a row with no keys.
  __device__ void StoreLogSumExp(const Attention& attention, int row,
                                 float log2_total) const {
    if (attention.lse.data == nullptr || row >= RowCount(attention)) return;
    *VectorOf<float>(attention, attention.lse, row) =
        log2_total == -kInfinity ? kInfinity : log2_total * kLn2;
  }

  // A whole warp must call it. It reads the sequence afresh, so that kernels
  // need not load or keep all of it for this.
  template <typename T, typename Cache, typename Coverage = HeadCoverage>
  __device__ void Redo(const Attention& attention, int row) const {
    RedoRow<T, Cache, Coverage, kWarpSize>(
        attention, attention.SequenceAt(sequence.batch),
        QueryOf(attention, row), HeadOf(attention, row),
        threadIdx.x % kWarpSize,
        [](WidestFloat sum) { return ReduceLanes(sum, kWarpSize, Plus()); });
  }

  // Redoes row `first + i`, for each bit i of `rows`.
  template <typename T, typename Cache, typename Coverage = HeadCoverage>
  __device__ void RedoEach(const Attention& attention, int first,
                           unsigned rows) const {
#pragma unroll 1
    for (int row = first; rows != 0; ++row, rows >>= 1) {
      if ((rows & 1) != 0) Redo<T, Cache, Coverage>(attention, row);
    }
  }

  Sequence sequence;
  int kv_head;
  int first_row;
};

// Calls `body` with the `PaddedHeadSize`, as a constant.
template <typename Body>
void VisitPaddedHeadSize(const Attention& attention, Body body) {
  VisitConstant<64, 128, kMaxHeadSize>(PaddedHeadSize(attention.head_size),
                                       body);
}

// Kernels make `log2_total` NaN where a row's sums are not sound.
__device__ inline bool IsSound(float log2_total) {
  return fabsf(log2_total) < kLargestSoundScore;
}

// What to subtract from scores. While all are masked, -inf would give NaN.
__device__ inline float Shift(float largest) {
  return largest == -kInfinity ? 0 : largest;
}

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_ATTENTION_ROW_BLOCK_CUH_
