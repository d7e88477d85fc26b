#include "ops/checks.h"

#include <cmath>

#include "core/loop_nest.h"

namespace infini::ops::rules {

void RequireRank(const char* name, const Tensor& tensor, size_t rank) {
  Require(tensor.ndim() == rank, "`", name, "` must have rank ", rank,
          ", got shape ", tensor.shape());
}

void RequireRank(const char* name, const Tensor& tensor, size_t lowest,
                 size_t highest) {
  Require(lowest <= tensor.ndim() && tensor.ndim() <= highest, "`", name,
          "` must have a rank from ", lowest, " to ", highest, ", got shape ",
          tensor.shape());
}

void RequireShape(const char* name, const Tensor& tensor,
                  Span<Tensor::Size> shape) {
  Require(tensor.shape() == shape, "`", name, "` must have shape ", shape,
          ", got ", tensor.shape());
}

void RequireBroadcastsTo(const char* name, const Tensor& tensor,
                         Span<Tensor::Size> shape, const char* whose) {
  bool fits = tensor.ndim() <= shape.size();
  for (size_t i = 0; fits && i < tensor.ndim(); ++i) {
    const size_t size = tensor.shape()[i];
    fits = size == 1 || size == shape[shape.size() - tensor.ndim() + i];
  }
  Require(fits, "`", name, "` must broadcast to ", whose, " shape ", shape,
          ", got ", tensor.shape());
}

void RequireTwoHalves(const char* name, const Tensor& tensor) {
  Require(tensor.size(-1) % 2 == 0, "`", name,
          "` must have an even last dimension, got shape ", tensor.shape());
}

void RequireRowParameter(const char* name, const Tensor& tensor,
                         const Tensor& rows) {
  RequireDtype(name, tensor, FloatTypes{});
  RequireShape(name, tensor, {rows.size(-1)});
}

void RequireSingleFloat(const char* name, const Tensor& tensor) {
  RequireDtype(name, tensor, DataType::kFloat32);
  Require(tensor.numel() == 1, "`", name, "` must have one element, got shape ",
          tensor.shape());
}

void RequireUnitLastStride(const char* name, const Tensor& tensor) {
  Require(tensor.stride(-1) == 1 || tensor.size(-1) == 1 || tensor.numel() == 0,
          "`", name, "` must have a last stride of 1, got strides ",
          tensor.strides());
}

void RequireContiguous(const char* name, const Tensor& tensor) {
  Require(tensor.IsContiguous(), "`", name, "` must be contiguous, got shape ",
          tensor.shape(), " with strides ", tensor.strides());
}

void RequireDtype(const char* name, const Tensor& tensor,
                  Span<DataType> dtypes) {
  for (const DataType dtype : dtypes) {
    if (tensor.dtype() == dtype) return;
  }
  std::string choices;
  for (size_t i = 0; i < dtypes.size(); ++i) {
    if (i > 0) choices += i + 1 == dtypes.size() ? " or " : ", ";
    Append(choices, dtypes[i]);
  }
  FailType("`", name, "` must have dtype ", choices, ", got ", tensor.dtype());
}

void RequireGivenIf(const char* name, const std::optional<Tensor>& tensor,
                    const char* flag, bool wanted) {
  Require(tensor.has_value() == wanted, "`", name, "` must be ",
          wanted ? "given" : "left out", " when `", flag, "` is ",
          wanted ? "true" : "false");
}

void RequireFitsFloat(const char* name, Scalar number) {
  Require(number.FitsFloat(), "`", name, "` must fit float32, got ",
          static_cast<double>(number));
}

void RequireFinite(const char* name, double number) {
  Require(std::isfinite(number), "`", name, "` must be finite, got ", number);
}

void RequireEps(float eps) {
  Require(eps >= 0, "`eps` must be 0 or more, got ", eps);
}

int64_t WrapDim(int64_t dim, const Tensor& tensor) {
  const auto rank = Max<int64_t>(static_cast<int64_t>(tensor.ndim()), 1);
  Require(-rank <= dim && dim < rank, "`dim` must be from ", -rank, " to ",
          rank - 1, " for shape ", tensor.shape(), ", got ", dim);
  return dim < 0 ? dim + rank : dim;
}

Tensor::Shape BroadcastShapes(Span<Tensor::Size> a, Span<Tensor::Size> b) {
  const bool a_is_longer = a.size() >= b.size();
  const Span<Tensor::Size> shorter = a_is_longer ? b : a;
  Tensor::Shape shape = a_is_longer ? a : b;
  for (size_t i = 0; i < shorter.size(); ++i) {
    size_t& size = shape[shape.size() - shorter.size() + i];
    if (size == 1) size = shorter[i];
    Require(size == shorter[i] || shorter[i] == 1, "the inputs' shapes ", a,
            " and ", b, " must broadcast together");
  }
  return shape;
}

void RequireIndicesWithin(const char* name, const Tensor& indices,
                          int64_t lowest, int64_t end) {
  const LoopNest<1> nest = ElementsOf(indices);
  const IndexVector values(indices);
  for (int64_t i = 0; i < nest.count; ++i) {
    const int64_t index = values.AtOffset(nest.At(i)[0]);
    Require(index >= lowest, "`", name, "` must hold nothing below ", lowest,
            ", got ", index, " at position ", i);
    Require(index < end, "`", name, "` must hold values below ", end, ", got ",
            index, " at position ", i);
  }
}

}  // namespace infini::ops::rules
