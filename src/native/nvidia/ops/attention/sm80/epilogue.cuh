#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM80_EPILOGUE_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM80_EPILOGUE_CUH_

// Storing a block's rows.

#include "native/cuda/ops/attention/splits.cuh"
#include "native/nvidia/ops/attention/sm80/tile.cuh"
#include "native/nvidia/ops/attention/softmax.cuh"

namespace infini::ops::nvidia::sm80 {

using cuda::Splits;

// Each warp has whole rows. They pass through the queries' tile, from which
// they can be stored 16 bytes at a time.
template <typename S>
__device__ void StoreRows(const Attention& attention, const RowBlock& block,
                          bool aligned, typename S::Shared& shared,
                          typename S::Softmax& softmax,
                          typename S::Outputs& outputs) {
  using T = typename S::T;
  unsigned unsound = 0;
#pragma unroll
  for (int own = 0; own < S::kOwnRows; ++own) {
    const int row = S::RowOf(own);
    const float log2_total = softmax.Normalize(own, outputs);
    if (S::Lane() % 4 == 0) block.StoreLogSumExp(attention, row, log2_total);
    if (!cuda::IsSound(log2_total) && row < block.RowCount(attention))
      unsound |= 1U << (row - S::WarpFirstRow());
#pragma unroll
    for (int chunk = 0; chunk < S::kHeadSize / 8; ++chunk) {
      const float* const pair = &outputs.tiles[own / 2][chunk][own % 2 * 2];
      reinterpret_cast<uint32_t*>(shared.queries.At(
          row, chunk))[S::Lane() % 4] = ptx::NarrowPair<T>(pair[0], pair[1]);
    }
  }
  unsound = __reduce_or_sync(~0U, unsound);
  if (S::Lane() < S::kWarpRows) {
    const int row = S::WarpFirstRow() + S::Lane();
    shared.row_vectors[row] =
        (unsound >> S::Lane() & 1) != 0
            ? nullptr
            : block.VectorOf<T>(attention, attention.out, row);
  }
  __syncthreads();
  shared.queries.Store(shared.row_vectors, attention.value_size, aligned);
  block.RedoEach<T, T>(attention, S::WarpFirstRow(), unsound);
}

// Each warp has seen a quarter of the keys. Their results are merged, and go to
// the output or, if other blocks have more keys, to `splits`.
template <typename S>
__device__ void MergeWarps(const Attention& attention, const RowBlock& block,
                           const Splits& splits, int split,
                           typename S::Shared& shared,
                           typename S::Softmax& softmax,
                           typename S::Outputs& outputs) {
  using T = typename S::T;
  const int rows = Min(block.RowCount(attention), S::kRows);
#pragma unroll
  for (int own = 0; own < S::kOwnRows; ++own) {
    const int row = S::RowOf(own);
    const float log2_total = softmax.Normalize(own, outputs);
    if (row >= rows) continue;
    if (S::Lane() % 4 == 0)
      shared.warp_log2_totals[S::Warp()][row] = log2_total;
    outputs.ForEachIn(own, [&](int i, float output) {
      shared.warp_outputs[S::Warp()][row][S::ChannelOf(i)] = output;
    });
  }
  __syncthreads();

  unsigned unsound = 0;
  for (int row = S::Warp(); row < rows; row += S::kKeyWarps) {
    float largest = -kInfinity;
    for (const auto& totals : shared.warp_log2_totals)
      largest = fmaxf(largest, totals[row]);
    float weights[S::kKeyWarps];
    float total = 0;
    for (int warp = 0; warp < S::kKeyWarps; ++warp) {
      weights[warp] =
          ptx::Exp2(shared.warp_log2_totals[warp][row] - Shift(largest));
      total += weights[warp];
    }
    const float factor =
        total == 0 ? 0 : __fdividef(attention.v_scales[block.kv_head], total);
    const cuda::SplitRow<T> out(attention, splits, block, row, split);
    const float log2_total = Shift(largest) + __log2f(total);
    if (out.NeedsRedoing(log2_total)) {
      unsound |= 1U << row;
      continue;
    }
    for (int channel = S::Lane(); channel < attention.value_size;
         channel += 32) {
      float sum = 0;
      for (int warp = 0; warp < S::kKeyWarps; ++warp) {
        sum += weights[warp] * shared.warp_outputs[warp][row][channel];
      }
      out.Store(channel, sum * factor);
    }
    if (S::Lane() == 0) out.StoreTotal(log2_total);
  }
  block.RedoEach<T, typename S::Cache>(attention, 0, unsound);
}

}  // namespace infini::ops::nvidia::sm80

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM80_EPILOGUE_CUH_
