// A slice's keys or values in shared memory, laid out so that the same 16-byte
// chunk of eight rows lies in eight different banks.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_DECODE_VECTORS_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_DECODE_VECTORS_CUH_

#include "native/nvidia/ptx/async_copy.cuh"
#include "native/nvidia/tensor_map.h"

namespace infini::ops::nvidia::decode {

// In both layouts, `Address` is of `row + more_rows` and `chunk + more_chunks`,
// for constant distances that share no bit with the first terms. These fold
// into the instruction, but for `Twist`, which is XORed.

// Rows have an odd number of chunks.
template <int kRows, int kBytes>
struct alignas(128) PaddedVectors {
  static constexpr int kStripBytes = kBytes | 16;

  static constexpr __device__ int Twist(int, int) { return 0; }
  static constexpr __device__ int Offset(int more_rows, int more_chunks) {
    return more_rows * kStripBytes + more_chunks * 16;
  }

  __device__ uint32_t Address(int row, int chunk, int more_rows = 0,
                              int more_chunks = 0) const {
    return ptx::SharedAddress(strips) + Offset(row, chunk) +
           Offset(more_rows, more_chunks);
  }

  char strips[1][kRows][kStripBytes];
};

// Strips of 64 or 128 bytes, swizzled as TMA does.
template <int kRows, int kBytes>
struct alignas(1024) SwizzledVectors {
  static constexpr int kStripBytes = Min(kBytes, kSwizzledBytes);
  static constexpr int kChunks = kStripBytes / 16;

  static constexpr __device__ int Twist(unsigned row, unsigned chunk) {
    return (chunk % kChunks ^ row % 8 / (8 / kChunks)) * 16;
  }
  static constexpr __device__ int Offset(int more_rows, int more_chunks) {
    return (more_chunks / kChunks * kRows + more_rows) * kStripBytes;
  }

  __device__ uint32_t Address(int row, int chunk, int more_rows = 0,
                              int more_chunks = 0) const {
    const uint32_t first =
        ptx::SharedAddress(strips) + Offset(row, 0) + Twist(row, chunk);
    return (first ^ Twist(more_rows, more_chunks)) +
           Offset(more_rows, more_chunks);
  }

  char strips[kBytes / kStripBytes][kRows][kStripBytes];
};

template <int kRows, int kBytes>
using Vectors = std::conditional_t<kBytes == 64 || kBytes % kSwizzledBytes == 0,
                                   SwizzledVectors<kRows, kBytes>,
                                   PaddedVectors<kRows, kBytes>>;

}  // namespace infini::ops::nvidia::decode

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_DECODE_VECTORS_CUH_
