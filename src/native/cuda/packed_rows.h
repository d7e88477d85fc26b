// What host code asks of a tensor before it picks a kernel with wide loads.

#ifndef INFINI_OPS_NATIVE_CUDA_PACKED_ROWS_H_
#define INFINI_OPS_NATIVE_CUDA_PACKED_ROWS_H_

#include <cstdint>

#include "infini/ops/tensor.h"

namespace infini::ops::cuda {

// Whether each row is made of whole packs of `size` elements, which start on
// multiples of `alignment` bytes.
inline bool HasPackedRows(const Tensor& tensor, int size, size_t alignment) {
  bool packed = reinterpret_cast<uintptr_t>(tensor.data()) % alignment == 0 &&
                tensor.stride(-1) == 1 && tensor.size(-1) % size == 0;
  for (size_t dim = 0; dim + 1 < tensor.ndim(); ++dim) {
    packed &= tensor.shape()[dim] == 1 || tensor.strides()[dim] % size == 0;
  }
  return packed;
}

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_PACKED_ROWS_H_
