#ifndef INFINI_OPS_LINKED_TORCH_DENSE_H_
#define INFINI_OPS_LINKED_TORCH_DENSE_H_

#include <cstdint>

#include "torch/bridge/tensors.h"

namespace infini::ops::linked {

inline bool StartsAligned(const at::Tensor& tensor) {
  return reinterpret_cast<uintptr_t>(tensor.data_ptr()) % 16 == 0;
}

// The tensor itself if it is contiguous and aligned, as providers assume
// without looking. Otherwise a copy that is.
inline at::Tensor Dense(const at::Tensor& tensor) {
  return tensor.is_contiguous() && StartsAligned(tensor)
             ? tensor
             : tensor.clone(at::MemoryFormat::Contiguous);
}

}  // namespace infini::ops::linked

#endif  // INFINI_OPS_LINKED_TORCH_DENSE_H_
