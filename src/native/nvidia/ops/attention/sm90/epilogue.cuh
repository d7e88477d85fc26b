// Storing a tile's rows, straight from the registers.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_EPILOGUE_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_EPILOGUE_CUH_

#include "native/nvidia/ops/attention/sm90/shape.cuh"

namespace infini::ops::nvidia::sm90 {

// Transposes a 4 x 4 matrix of words that four neighbouring lanes hold.
__device__ inline void TransposeAmongFour(uint32_t (&words)[4]) {
#pragma unroll
  for (int bit = 1; bit <= 2; bit *= 2) {
    const bool is_upper = (threadIdx.x & bit) != 0;
#pragma unroll
    for (int low = 0; low < 4; ++low) {
      if ((low & bit) != 0) continue;
      const uint32_t received =
          __shfl_xor_sync(~0U, is_upper ? words[low] : words[low + bit], bit);
      words[low] = is_upper ? received : words[low];
      words[low + bit] = is_upper ? words[low + bit] : received;
    }
  }
}

template <typename S>
__device__ void StoreVector(const Attention& attention, int own, bool stores,
                            typename S::Outputs& outputs,
                            typename S::T* vector) {
#pragma unroll
  for (int first = 0; first < S::kHeadSize; first += 32) {
    uint32_t words[4];
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      words[i] = ptx::NarrowPair<typename S::T>(
          outputs.At(own, first / 4 + 2 * i),
          outputs.At(own, first / 4 + 2 * i + 1));
    }
    TransposeAmongFour(words);  // Now each lane has 16 bytes in a row.
    const int channel = first + threadIdx.x % 4 * 8;
    if (stores && channel < attention.value_size) {
      *reinterpret_cast<uint4*>(vector + channel) = {words[0], words[1],
                                                     words[2], words[3]};
    }
  }
}

// Marks the `unsound` rows instead of storing them, and returns whether the
// thread met any.
template <typename S>
__device__ bool StoreRows(const Attention& attention, const Tile& tile,
                          const typename S::Softmax& softmax,
                          typename S::Outputs& outputs, RowSet& unsound) {
  // A thread's two rows hide each other's latency, but in decode the second
  // seldom exists.
  constexpr int kAtOnce = S::kIsDecode ? 1 : 2;
  bool marks = false;
#pragma unroll
  for (int first = 0; first < 2; first += kAtOnce) {
    if (!__any_sync(~0U, S::RowOf(first) < tile.rows)) break;
    float log2_totals[2];
    typename S::T* vectors[2];
    bool stores[2];
#pragma unroll
    for (int own = first; own < first + kAtOnce; ++own) {
      const int row = S::RowOf(own);
      vectors[own] =
          attention.RowOf<typename S::T>(attention.out, tile.block.sequence,
                                         tile.block.QueryOf(attention, row),
                                         tile.block.HeadOf(attention, row));
      log2_totals[own] = softmax.template Normalize<false>(own, outputs);
      stores[own] = (row < tile.rows) & tile.IsSound(row, log2_totals[own]);
    }
#pragma unroll
    for (int own = first; own < first + kAtOnce; ++own)
      StoreVector<S>(attention, own, stores[own], outputs, vectors[own]);
#pragma unroll
    for (int own = first; own < first + kAtOnce; ++own) {
      const int row = S::RowOf(own);
      const bool is_unsound = (row < tile.rows) & !stores[own];
      marks |= is_unsound;
      if (is_unsound && threadIdx.x % 4 == 0) unsound.Add(row);
      if (stores[own] && threadIdx.x % 4 == 0)
        tile.block.StoreLogSumExp(attention, row, log2_totals[own]);
    }
  }
  return marks;
}

// A whole warp must call it. Of several that do, one gets each row.
template <typename T>
__device__ void RedoRows(const Attention& attention, const Tile& tile,
                         RowSet& unsound) {
#pragma unroll 1
  for (int first = 0; first < tile.rows; first += 32)
    tile.block.RedoEach<T, T>(attention, first, unsound.TakeWord(first / 32));
  __syncwarp();
}

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_EPILOGUE_CUH_
