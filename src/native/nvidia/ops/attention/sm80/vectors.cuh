#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM80_VECTORS_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM80_VECTORS_CUH_

// Vectors in shared memory, and how they get there.

#include <cstdint>

#include "core/host_device.h"
#include "native/nvidia/ptx/async_copy.cuh"

namespace infini::ops::nvidia::sm80 {

inline constexpr int kThreads = 128;

// Each row's chunks are permuted by the row's low bits, so that the same chunk
// of eight rows lies in eight different banks.
template <typename T, int kRows, int kWidth>
struct alignas(128) Vectors {
  static constexpr int kChunk = 16 / sizeof(T);
  static constexpr int kChunks = kWidth / kChunk;
  static constexpr int kRowsAtOnce = kThreads / kChunks;

  __device__ T* At(int row, int chunk) {
    const int twist = (row & 7) / (8 / Min(kChunks, 8));
    return elements + row * kWidth + (chunk ^ twist) * kChunk;
  }

  // The address of `At(row + more_rows, chunk + more_chunks)`, for constants
  // `more_rows`, a multiple of 8, and `more_chunks`, which is even if `chunk`
  // is 1. Spelled so that all but one XOR folds into the instruction.
  __device__ uint32_t Address(int row, int chunk, int more_rows,
                              int more_chunks) {
    return (ptx::SharedAddress(At(row, chunk)) ^ (more_chunks & 7) * 16) +
           (more_rows * kChunks + (more_chunks & ~7)) * 16;
  }

  // Calls `body(row, chunk)` on this thread's share.
  template <int kUnroll, typename Body>
  static __device__ void ForEachChunk(Body body) {
#pragma unroll kUnroll
    for (int pass = 0; pass < kRows / kRowsAtOnce; ++pass) {
      body(threadIdx.x / kChunks + pass * kRowsAtOnce, threadIdx.x % kChunks);
    }
  }

  // Starts loading vectors of `size` elements. What is beyond that, and null
  // vectors, become zeros. `aligned` says that they are made of whole chunks.
  __device__ void Load(const T* const* vectors, int size, bool aligned) {
    if (aligned) {
      return ForEachChunk<kRows>([&](int row, int chunk) {
        const T* const vector = vectors[row];
        ptx::CopyOrClear16(ptx::SharedAddress(At(row, chunk)),
                           vector + chunk * kChunk,
                           vector != nullptr && chunk * kChunk < size);
      });
    }
    ForEachChunk<1>([&](int row, int chunk) {
      const T* const vector = vectors[row];
#pragma unroll 1
      for (int i = 0; i < kChunk; ++i) {
        const int channel = chunk * kChunk + i;
        At(row, chunk)[i] = vector && channel < size ? vector[channel] : T{};
      }
    });
  }

  __device__ void Store(T* const* vectors, int size, bool aligned) {
    ForEachChunk<2>([&](int row, int chunk) {
      const int first = chunk * kChunk;
      if (vectors[row] == nullptr || first >= size) return;
      if (aligned) {
        *reinterpret_cast<uint4*>(vectors[row] + first) =
            *reinterpret_cast<const uint4*>(At(row, chunk));
        return;
      }
#pragma unroll 1
      for (int i = 0; i < Min(kChunk, size - first); ++i) {
        vectors[row][first + i] = At(row, chunk)[i];
      }
    });
  }

  T elements[kRows * kWidth];
};

}  // namespace infini::ops::nvidia::sm80

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM80_VECTORS_CUH_
