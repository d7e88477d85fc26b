// Tensor maps, which describe tensors to TMA.

#ifndef INFINI_OPS_NATIVE_NVIDIA_TENSOR_MAP_H_
#define INFINI_OPS_NATIVE_NVIDIA_TENSOR_MAP_H_

#include <cuda.h>
#include <cstdint>

namespace infini::ops::nvidia {

inline constexpr int64_t kLargestMapStride = int64_t{1} << 40;  // In bytes.
inline constexpr int kSwizzledBytes = 128;  // Of a row of a box.

// In elements.
struct MapDim {
  int size;
  int64_t stride;
  int box;
};

// Of 16-bit elements, innermost dimension first. Boxes arrive with 128-byte
// swizzling.
CUtensorMap MapOfHalves(void* data, const MapDim (&dims)[4]);

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_TENSOR_MAP_H_
