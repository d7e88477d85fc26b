#ifndef INFINI_OPS_NATIVE_SHARED_OPS_LEGACY_INDICES_H_
#define INFINI_OPS_NATIVE_SHARED_OPS_LEGACY_INDICES_H_

#include "native/shared/temporaries.h"
#include "steps.h"

namespace infini::ops::shared {

// `indices` as flash attention takes them.
inline Tensor AsDenseInt32(const Tensor& indices, Temporaries& temporaries) {
  if (indices.dtype() == DataType::kInt32 && indices.IsContiguous())
    return indices;
  const Tensor dense = temporaries.Take(indices.shape(), DataType::kInt32);
  if (dense.numel() > 0) Run(temporaries.context(), CastArgs{indices, dense});
  return dense;
}

}  // namespace infini::ops::shared

#endif  // INFINI_OPS_NATIVE_SHARED_OPS_LEGACY_INDICES_H_
