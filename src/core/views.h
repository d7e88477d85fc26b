#ifndef INFINI_OPS_CORE_VIEWS_H_
#define INFINI_OPS_CORE_VIEWS_H_

// Other views of a tensor's memory. Arguments are taken as valid; a negative
// `dim` counts from the end.

#include <cstdint>

#include "infini/ops/tensor.h"

namespace infini::ops {

// `tensor.size(dim)`, signed, as kernels count.
inline int64_t Extent(const Tensor& tensor, int64_t dim) {
  return static_cast<int64_t>(tensor.size(dim));
}

inline int64_t Numel(const Tensor& tensor) {
  return static_cast<int64_t>(tensor.numel());
}

// The shape without its last `count` dimensions.
inline Span<Tensor::Size> LeadingShape(const Tensor& tensor, size_t count = 1) {
  return tensor.shape().first(tensor.ndim() - count);
}

// Stretches `tensor` to `shape` by the rules of broadcasting.
Tensor Expand(const Tensor& tensor, Span<Tensor::Size> shape);

// The same, but a single element may have any rank.
Tensor Filling(const Tensor& tensor, Span<Tensor::Size> shape);

// Drops `dim`, keeping its slice `index`.
Tensor Select(const Tensor& tensor, int64_t dim, int64_t index);

// Keeps `length` slices of `dim`, from `start`.
Tensor Narrow(const Tensor& tensor, int64_t dim, int64_t start, int64_t length);

// Adds a dimension of size 1, which is `dim` of the result.
Tensor Unsqueeze(const Tensor& tensor, int64_t dim);

Tensor SwapDims(const Tensor& tensor, int64_t first, int64_t second);

// Makes `dim` the last dimension; the others keep their order. A 0-d tensor
// counts as a vector.
Tensor MoveToBack(const Tensor& tensor, int64_t dim);

// Splits the last dimension into runs of `length`.
Tensor SplitLastDim(const Tensor& tensor, int64_t length);

// A row-major tensor at `data`, otherwise like `tensor`.
inline Tensor ContiguousLike(const Tensor& tensor, void* data) {
  return {data, tensor.shape(), tensor.dtype(), tensor.device()};
}

}  // namespace infini::ops

#endif  // INFINI_OPS_CORE_VIEWS_H_
