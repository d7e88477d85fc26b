// Slices of the factors in shared memory, and how 16-bit elements get there.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_MOE_TILES_SLICES_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_MOE_TILES_SLICES_CUH_

#include "native/cuda/device/pack.cuh"
#include "native/nvidia/ptx/async_copy.cuh"

namespace infini::ops::nvidia::moe_tiles {

inline constexpr int kThreads = 128;
inline constexpr int kSliceDepth = 64;
inline constexpr int kChunk = 8;  // The elements in 16 bytes.

// An odd number of chunks keeps a matrix's lines in different banks.
template <typename T, int kLines, int kLength = kSliceDepth>
struct alignas(16) Slice {
  T lines[kLines][kLength + kChunk];
};

// Lines of one length in global memory.
template <typename T>
struct Lines {
  // Along the last dimension of `tensor`.
  explicit Lines(const Tensor& tensor)
      : data(static_cast<const T*>(tensor.data())),
        length(Extent(tensor, -1)),
        stride(tensor.stride(-1)),
        are_in_chunks(cuda::HasPackedRows<kChunk, T>(tensor)) {}

  // Starts to copy each line from its element `first` on. `offset_of(line)` is
  // where one starts, if it is among the first `count`. The rest is zeros.
  template <int kLines, int kLength, typename OffsetOf>
  __device__ void Fetch(OffsetOf offset_of, int64_t count, int64_t first,
                        Slice<T, kLines, kLength>& slice) const {
    if (!are_in_chunks)
      return Gather(offset_of, count, first + threadIdx.x % kLength, slice);
    constexpr int kChunks = kLength / kChunk;
    constexpr int kLinesAtOnce = kThreads / kChunks;
    static_assert(kLines % kLinesAtOnce == 0);
    const int column = threadIdx.x % kChunks * kChunk;
#pragma unroll
    for (int i = 0; i < kLines; i += kLinesAtOnce) {
      const int line = i + threadIdx.x / kChunks;
      const bool exists = line < count && first + column < length;
      ptx::CopyOrClear16(
          ptx::SharedAddress(&slice.lines[line][column]),
          exists ? data + offset_of(line) + first + column : data, exists);
    }
  }

  // The same an element at a time, which may change its type. This thread's
  // column gets each line's element `index`.
  template <typename To, int kLines, int kLength, typename OffsetOf>
  __device__ void Gather(OffsetOf offset_of, int64_t count, int64_t index,
                         Slice<To, kLines, kLength>& slice) const {
    static_assert(kThreads % kLength == 0);
#pragma unroll 8
    for (int line = threadIdx.x / kLength; line < kLines;
         line += kThreads / kLength) {
      const bool exists = line < count && InRange(index, length);
      const T value = exists ? data[offset_of(line) + index * stride] : T{};
      To& place = slice.lines[line][threadIdx.x % kLength];
      if constexpr (std::is_same_v<To, T>) {
        place = value;
      } else {
        place = cuda::Narrow<To>(static_cast<float>(value));
      }
    }
  }

  const T* data;
  int64_t length;
  int64_t stride;
  bool are_in_chunks;
};

}  // namespace infini::ops::nvidia::moe_tiles

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_MOE_TILES_SLICES_CUH_
