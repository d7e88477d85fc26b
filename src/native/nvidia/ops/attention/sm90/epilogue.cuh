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

// Marks the `unsound` rows instead of storing them.
template <typename S>
__device__ void StoreRows(const Attention& attention, const Tile& tile,
                          const typename S::Softmax& softmax,
                          typename S::Outputs& outputs, RowSet& unsound) {
  using T = typename S::T;
#pragma unroll
  for (int own = 0; own < 2; ++own) {
    const int row = S::RowOf(own);
    const bool exists = row < tile.rows;
    if (!__any_sync(~0U, exists)) continue;
    const float log2_total = softmax.Normalize(own, outputs);
    const bool stores = exists & tile.IsSound(row, log2_total);
    if (exists && !stores && threadIdx.x % 4 == 0) unsound.Add(row);
    if (stores && threadIdx.x % 4 == 0)
      tile.block.StoreLogSumExp(attention, row, log2_total);
    T* const vector = tile.block.VectorOf<T>(attention, attention.out, row);
#pragma unroll
    for (int first = 0; first < S::kHeadSize; first += 32) {
      uint32_t words[4];
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        words[i] = ptx::NarrowPair<T>(outputs.At(own, first / 4 + 2 * i),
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
