#include "infini/ops/tensor.h"

#include "core/fail.h"
#include "core/views.h"

namespace infini::ops {

void detail::ThrowRankTooHigh(std::size_t rank) {
  FailValue("a tensor may have at most ", kMaxRank, " dimensions, got ", rank);
}

bool Tensor::IsContiguous() const {
  Size expected = 1;
  for (Size i = ndim(); i-- > 0;) {
    if (shape_[i] != 1 && strides_[i] != static_cast<Stride>(expected)) {
      return numel() == 0;
    }
    expected *= shape_[i];
  }
  return true;
}

bool Tensor::HasBroadcastDim() const {
  for (Size i = 0; i < ndim(); ++i) {
    if (shape_[i] > 1 && strides_[i] == 0) return true;
  }
  return false;
}

Tensor Tensor::T() const {
  Require(ndim() == 2, "only a matrix has a transpose, got shape ", shape());
  return SwapDims(*this, 0, 1);
}

Tensor Tensor::operator[](Index index) const {
  const auto count = static_cast<Index>(size(0));
  Require(-count <= index && index < count, "index ", index,
          " is out of range for shape ", shape());
  return Select(*this, 0, index < 0 ? index + count : index);
}

std::string Tensor::ToString() const {
  return Format("Tensor(shape=", shape(), ", dtype=", dtype_,
                ", device=", device_, ", strides=", strides(), ")");
}

Tensor::Strides Tensor::RowMajorStrides(const Shape& shape) {
  Strides strides(shape.size());
  Size stride = 1;
  for (Size i = shape.size(); i-- > 0;) {
    strides[i] = static_cast<Stride>(stride);
    stride *= shape[i];
  }
  return strides;
}

void Tensor::ThrowRankMismatch() const {
  FailValue("shape ", shape(), " and strides ", strides(), " differ in length");
}

void Tensor::ThrowNoSuchDim(Index dim) const {
  FailValue("shape ", shape(), " has no dimension ", dim);
}

}  // namespace infini::ops
