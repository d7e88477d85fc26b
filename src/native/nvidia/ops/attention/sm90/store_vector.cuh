// Storing outputs from the registers, 16 bytes to a lane.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_STORE_VECTOR_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_STORE_VECTOR_CUH_

#include "native/nvidia/ptx/pinned.cuh"
#include "native/nvidia/ptx/wgmma.cuh"
#include "native/nvidia/tile/fragments.cuh"

namespace infini::ops::nvidia::sm90 {

// A warp's shared memory, through which 8 rows of 32 channels change lanes.
struct alignas(128) Exchange {
  // Swizzled, so that neither stmatrix nor the loads meet in a bank.
  __device__ uint32_t AddressOf(int row, int chunk) const {
    return ptx::SharedAddress(&chunks[row][chunk ^ row / 2]);
  }

  uint4 chunks[8][4];
};

// The first `size` channels of one of a thread's rows, times `factor`. A whole
// warp must call it.
template <typename T, int kChannels>
__device__ void StoreVector(Fragments<1, kChannels>& outputs, int own,
                            float factor, const Exchange& exchange, T* vector,
                            int size) {
  constexpr int kPieces = CeilDiv(kChannels, 32);
  constexpr int kAtOnce = kPieces % 3 == 0 ? 3 : Min(kPieces, 4);
  const int lane = threadIdx.x % 32;
  const uint32_t to = exchange.AddressOf(lane % 8, lane / 8);
  const uint32_t from = exchange.AddressOf(lane / 4, lane % 4);
  auto* const chunks = reinterpret_cast<uint4*>(vector) + lane % 4;
#pragma unroll
  for (int first = 0; first < kPieces; first += kAtOnce) {
    uint4 exchanged[kAtOnce];
#pragma unroll
    for (int piece = first; piece < first + kAtOnce; ++piece) {
      uint32_t words[4] = {};
#pragma unroll
      for (int i = 0; i < Min(4, kChannels / 8 - 4 * piece); ++i) {
        const int column = 8 * piece + 2 * i;
        words[i] = ptx::NarrowPair<T>(outputs.At(own, column) * factor,
                                      outputs.At(own, column + 1) * factor);
      }
      __syncwarp();
      ptx::StoreMatrices(words, to);
      __syncwarp();
      exchanged[piece - first] = ptx::LoadShared(from);
    }
#pragma unroll
    for (int piece = first; piece < first + kAtOnce; ++piece) {
      if (32 * piece < size - lane % 4 * 8)
        chunks[4 * piece] = exchanged[piece - first];
    }
  }
}

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_STORE_VECTOR_CUH_
