// How a warp divides `cp.async` copies of vectors that lie anywhere, as a paged
// cache's do.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_COPY_VECTORS_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_COPY_VECTORS_CUH_

#include "native/nvidia/ptx/async_copy.cuh"

namespace infini::ops::nvidia {

// `kRows` vectors of up to `kBytes`, in pieces. `kLanes` neighbours take
// neighbouring pieces of one vector.
template <int kRows, int kBytes, int kLanes, int kPieceBytes = 16>
struct VectorPieces {
  static constexpr int kRowsAtOnce = 32 / kLanes;
  static_assert(kRows <= 32 && kRows % kRowsAtOnce == 0);

  // Where this lane's first piece lies.
  static __device__ int FirstRow() { return threadIdx.x % 32 / kLanes; }
  static __device__ int FirstByte() {
    return threadIdx.x % kLanes * kPieceBytes;
  }

  // Lane l passes where vector l lies, or null. Calls `copy(more_rows,
  // more_bytes, from, exists)` on this lane's pieces, with constant distances
  // from its first. No piece exists beyond `bytes`, nor in a null vector.
  template <typename Copy>
  static __device__ void ForEach(const void* own, int bytes, Copy copy) {
    constexpr int kAtOnce = Min(kRows / kRowsAtOnce, 4);
#pragma unroll
    for (int first = 0; first < kRows; first += kAtOnce * kRowsAtOnce) {
      // No shuffle can pass a copy, so some go ahead.
      uint64_t vectors[kAtOnce];
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i) {
        vectors[i] = __shfl_sync(~0U, reinterpret_cast<uint64_t>(own),
                                 first + i * kRowsAtOnce + FirstRow());
      }
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i) {
        const char* const from =
            reinterpret_cast<const char*>(vectors[i]) + FirstByte();
#pragma unroll
        for (int more = 0; more < kBytes; more += kLanes * kPieceBytes) {
          copy(first + i * kRowsAtOnce, more, from + more,
               (vectors[i] != 0) & (more < bytes - FirstByte()));
        }
      }
    }
  }
};

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_COPY_VECTORS_CUH_
