// Tensor maps, which describe tensors to TMA.

#ifndef INFINI_OPS_NATIVE_NVIDIA_TENSOR_MAP_H_
#define INFINI_OPS_NATIVE_NVIDIA_TENSOR_MAP_H_

#include <cuda.h>
#include <cstdint>

#include "core/host_device.h"
#include "native/cuda/packed_rows.h"

namespace infini::ops::nvidia {

inline constexpr int64_t kLargestMapStride = int64_t{1} << 40;  // In bytes.
inline constexpr int kSwizzledBytes = 128;  // Of a row of a box.

// In elements.
struct MapDim {
  int size;
  int64_t stride;
  int box;
};

inline constexpr MapDim kUnusedDim{1, 16, 1};

// Of elements of 1, 2, 4 or 8 bytes, innermost dimension first.
CUtensorMap MapOf(
    void* data, size_t element_size, const MapDim (&dims)[4],
    CUtensorMapSwizzle swizzle = CU_TENSOR_MAP_SWIZZLE_128B,
    CUtensorMapL2promotion promotion = CU_TENSOR_MAP_L2_PROMOTION_L2_256B);

// Whether TMA can address a tensor.
inline bool CanMap(const Tensor& tensor) {
  const auto size = static_cast<int64_t>(tensor.element_size());
  bool fits = cuda::HasPackedRows(tensor, static_cast<int>(16 / size), 16);
  for (size_t dim = 0; dim + 1 < tensor.ndim(); ++dim) {
    fits &= tensor.shape()[dim] == 1 ||
            InRange(tensor.strides()[dim] - 1, kLargestMapStride / size - 1);
  }
  return fits;
}

// Of a matrix, or a vector as one row, in boxes of `rows` swizzled rows. They
// come in equal numbers from the same place in each of its `parts`. It may be
// the first of a `stack`.
CUtensorMap MapOfRows(const Tensor& matrix, int rows, int parts = 1,
                      MapDim stack = kUnusedDim);

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_TENSOR_MAP_H_
