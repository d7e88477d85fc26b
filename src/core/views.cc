#include "core/views.h"

#include <algorithm>
#include <utility>

namespace infini::ops {
namespace {

// A tensor's layout, open to change.
struct Layout {
  explicit Layout(const Tensor& tensor)
      : base(tensor), shape(tensor.shape()), strides(tensor.strides()) {}

  size_t Wrap(int64_t dim) const { return dim < 0 ? dim + shape.size() : dim; }

  Tensor View(int64_t offset = 0) const {
    const auto element_size = static_cast<int64_t>(base.element_size());
    char* data = base.data<char>();
    if (data != nullptr) data += offset * element_size;
    return {data, shape, base.dtype(), base.device(), strides};
  }

  const Tensor& base;
  Tensor::Shape shape;
  Tensor::Strides strides;
};

}  // namespace

Tensor Expand(const Tensor& tensor, Span<Tensor::Size> shape) {
  Tensor::Strides strides(shape.size());
  const size_t added = shape.size() - tensor.ndim();
  for (size_t i = 0; i < tensor.ndim(); ++i) {
    if (tensor.shape()[i] != 1) strides[added + i] = tensor.strides()[i];
  }
  return {tensor.data(), shape, tensor.dtype(), tensor.device(), strides};
}

Tensor Filling(const Tensor& tensor, Span<Tensor::Size> shape) {
  if (tensor.numel() != 1) return Expand(tensor, shape);
  return Expand(
      {tensor.data(), Tensor::Shape{}, tensor.dtype(), tensor.device()}, shape);
}

Tensor Select(const Tensor& tensor, int64_t dim, int64_t index) {
  Layout layout(tensor);
  const size_t i = layout.Wrap(dim);
  layout.shape.erase(&layout.shape[i]);
  layout.strides.erase(&layout.strides[i]);
  return layout.View(index * tensor.stride(dim));
}

Tensor Narrow(const Tensor& tensor, int64_t dim, int64_t start,
              int64_t length) {
  Layout layout(tensor);
  layout.shape[layout.Wrap(dim)] = length;
  return layout.View(start * tensor.stride(dim));
}

Tensor Unsqueeze(const Tensor& tensor, int64_t dim) {
  Layout layout(tensor);
  const size_t i = dim < 0 ? layout.Wrap(dim) + 1 : dim;
  layout.shape.insert(layout.shape.begin() + i, 1);
  layout.strides.insert(layout.strides.begin() + i, 0);
  return layout.View();
}

Tensor SwapDims(const Tensor& tensor, int64_t first, int64_t second) {
  Layout layout(tensor);
  const size_t i = layout.Wrap(first);
  const size_t j = layout.Wrap(second);
  std::swap(layout.shape[i], layout.shape[j]);
  std::swap(layout.strides[i], layout.strides[j]);
  return layout.View();
}

Tensor MoveToBack(const Tensor& tensor, int64_t dim) {
  if (tensor.ndim() == 0) return Unsqueeze(tensor, 0);
  Layout layout(tensor);
  const size_t i = layout.Wrap(dim);
  std::rotate(&layout.shape[i], &layout.shape[i] + 1, layout.shape.end());
  std::rotate(&layout.strides[i], &layout.strides[i] + 1, layout.strides.end());
  return layout.View();
}

Tensor SplitLastDim(const Tensor& tensor, int64_t length) {
  Layout layout(tensor);
  layout.shape.back() /= length;
  layout.strides.back() *= length;
  layout.shape.push_back(length);
  layout.strides.push_back(tensor.stride(-1));
  return layout.View();
}

}  // namespace infini::ops
