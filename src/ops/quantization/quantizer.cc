#include "ops/quantization/quantizer.h"

namespace infini::ops {

namespace {

// With an element for each of a row's groups.
Tensor ByGroup(const Tensor& scales, const Tensor& out, int64_t groups) {
  Tensor::Shape shape = out.shape();
  shape.back() = groups;
  return Filling(scales, shape);
}

}  // namespace

Quantizer::Quantizer(const Tensor& out, const Tensor& scales,
                     const std::optional<Tensor>& static_scale,
                     int64_t group_size, bool is_per_tensor, bool is_ue8m0)
    : dtype_(out.dtype()),
      largest_code_(dtype_ == DataType::kInt8 ? kLargestCode<int8_t>
                                              : kLargestCode<Float8E4M3>),
      is_static_(static_scale.has_value()),
      is_per_tensor_(is_per_tensor),
      is_ue8m0_(is_ue8m0),
      width_(Extent(out, -1)),
      group_size_(group_size > 0 ? group_size : width_),
      groups_(group_size > 0 ? CeilDiv(width_, group_size) : 1),
      rows_(RowsOf(out, out, out)),
      codes_(out.data()),
      scales_(scales.data<float>()),
      code_stride_(out.stride(-1)) {
  const Tensor written = ByGroup(scales, out, groups_);
  const Tensor known = ByGroup(static_scale.value_or(scales), out, groups_);
  rows_ = RowsOf(out, written, known);
  if (is_static_ || is_per_tensor_) known_ = known.data<float>();
  scale_stride_ = written.stride(-1);
  known_stride_ = known.stride(-1);
}

}  // namespace infini::ops
