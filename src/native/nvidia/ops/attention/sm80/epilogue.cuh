// Storing a block's rows.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM80_EPILOGUE_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM80_EPILOGUE_CUH_

#include "native/nvidia/ops/attention/sm80/shape.cuh"

namespace infini::ops::nvidia::sm80 {

// They pass through the queries' buffer, from which they can be stored 16 bytes
// at a time.
template <typename S>
__device__ void StoreRows(const Attention& attention, const RowBlock& block,
                          bool aligned, typename S::Shared& shared,
                          typename S::Softmax& softmax,
                          typename S::Outputs& outputs) {
  using T = typename S::T;
  unsigned unsound = 0;
#pragma unroll
  for (int own = 0; own < outputs.kOwnRows; ++own) {
    const int row = S::WarpFirstRow() + outputs.RowOf(own);
    const RowTotal total =
        FinishRow(attention, block, row, softmax.TotalOf(own, outputs), 1);
    if (S::Lane() % 4 == 0) block.StoreLogSumExp(attention, row, total.log2);
    if (!cuda::IsSound(total.log2) && row < block.RowCount(attention))
      unsound |= 1U << outputs.RowOf(own);
    outputs.Scale(own, total.factor);
#pragma unroll
    for (int chunk = 0; chunk < S::kHeadSize / 8; ++chunk) {
      reinterpret_cast<uint32_t*>(
          shared.queries.At(row, chunk))[S::Lane() % 4] =
          ptx::NarrowPair<T>(outputs.At(own, 2 * chunk),
                             outputs.At(own, 2 * chunk + 1));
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

}  // namespace infini::ops::nvidia::sm80

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM80_EPILOGUE_CUH_
