// A matrix in shared memory, as TMA writes it and wgmma reads it: cut into
// strips whose rows have 128 bytes, and are swizzled.

#ifndef INFINI_OPS_NATIVE_NVIDIA_TILE_STRIPS_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_TILE_STRIPS_CUH_

#include "native/nvidia/ptx/async_copy.cuh"
#include "native/nvidia/tensor_map.h"

namespace infini::ops::nvidia {

template <typename T, int kRows, int kWidth>
struct alignas(1024) Strips {
  static constexpr int kRowElements = kSwizzledBytes / sizeof(T);
  static constexpr int kCount = kWidth / kRowElements;
  static constexpr int kStripBytes = kRows * kSwizzledBytes;
  static_assert(kWidth % kRowElements == 0 && kRows % 8 == 0);

  __device__ uint32_t address() const { return ptx::SharedAddress(elements); }

  // Of the 16 bytes from `column` on.
  __device__ uint32_t AddressOf(int row, int column) const {
    const int byte = column % kRowElements * sizeof(T);
    return address() + column / kRowElements * kStripBytes +
           row * kSwizzledBytes + (byte ^ row % 8 * 16);
  }

  T elements[kCount][kRows][kRowElements];
};

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_TILE_STRIPS_CUH_
