// What `quantize` and its fused forms come down to, on any device.

#ifndef INFINI_OPS_OPS_QUANTIZATION_QUANTIZER_H_
#define INFINI_OPS_OPS_QUANTIZATION_QUANTIZER_H_

#include "core/element_types.h"
#include "core/loop_nest.h"
#include "core/views.h"

namespace infini::ops {

template <typename Code>
inline constexpr float kLargestCode = std::is_same_v<Code, int8_t> ? 127 : 448;

// The groups of the output, and their scales.
class Quantizer {
 public:
  // Where a row lies in each tensor.
  using Row = Offsets<3>;

  template <typename Args>
  explicit Quantizer(const Args& args)
      : Quantizer(args.out, args.scales, args.scale, args.group_size,
                  args.per_tensor, args.ue8m0) {}

  INFINI_OPS_HOST_DEVICE DataType dtype() const { return dtype_; }
  INFINI_OPS_HOST_DEVICE int64_t rows() const { return rows_.count; }
  INFINI_OPS_HOST_DEVICE int64_t width() const { return width_; }
  INFINI_OPS_HOST_DEVICE int64_t groups() const { return groups_; }
  INFINI_OPS_HOST_DEVICE int64_t group_size() const { return group_size_; }
  INFINI_OPS_HOST_DEVICE int64_t code_stride() const { return code_stride_; }
  bool is_per_tensor() const { return is_per_tensor_; }
  INFINI_OPS_HOST_DEVICE bool has_static_tensor_scale() const {
    return is_per_tensor_ && is_static_;
  }
  // Whether no group can be rounded until all have been seen.
  bool needs_whole_input() const { return is_per_tensor_ && !is_static_; }

  INFINI_OPS_HOST_DEVICE Row RowAt(int64_t row) const { return rows_.At(row); }

  // If they lie evenly apart, rows are found with no division.
  bool has_even_rows() const { return rows_.depth == 1; }
  INFINI_OPS_HOST_DEVICE Row EvenRowAt(int64_t row) const {
    const auto& strides = rows_.strides[0];
    return {{row * strides[0], row * strides[1], row * strides[2]}};
  }

  INFINI_OPS_HOST_DEVICE int64_t LengthOf(int64_t group) const {
    return Min(group_size_, width_ - group * group_size_);
  }

  template <typename Code>
  INFINI_OPS_HOST_DEVICE Code* CodesOf(const Row& row, int64_t group) const {
    return static_cast<Code*>(codes_) + row[0] +
           group * group_size_ * code_stride_;
  }

  // With one scale, this comes before any group. A static one needs no
  // `largest` magnitude.
  INFINI_OPS_HOST_DEVICE void SetTensorScale(float largest) const {
    if (!is_static_) {
      *scales_ = ScaleFor(largest);
    } else if (scales_ != known_) {
      *scales_ = *known_;
    }
  }

  // It calls `largest()`, for the group's largest magnitude, only if it must.
  template <typename Largest>
  INFINI_OPS_HOST_DEVICE float ScaleOf(const Row& row, int64_t group,
                                       const Largest& largest) const {
    return known_ ? known_[row[2] + group * known_stride_]
                  : ScaleFor(largest());
  }

  INFINI_OPS_HOST_DEVICE void Record(const Row& row, int64_t group,
                                     float scale) const {
    if (!is_per_tensor_) scales_[row[1] + group * scale_stride_] = scale;
  }

 private:
  Quantizer(const Tensor& out, const Tensor& scales,
            const std::optional<Tensor>& static_scale, int64_t group_size,
            bool is_per_tensor, bool is_ue8m0);

  // NaN and infinity pass, so that no product hides them.
  INFINI_OPS_HOST_DEVICE float ScaleFor(float largest) const {
    constexpr float kLeast = 1e-10F;  // Zeros must not be divided by zero.
    const float scale = (largest < kLeast ? kLeast : largest) / largest_code_;
    if (!is_ue8m0_ || !(scale < kInfinity)) return scale;
    constexpr uint32_t kMantissa = 0x7fffff;
    return BitCast<float>((BitCast<uint32_t>(scale) + kMantissa) & ~kMantissa);
  }

  DataType dtype_;
  float largest_code_;
  bool is_static_;
  bool is_per_tensor_;
  bool is_ue8m0_;
  int64_t width_;
  int64_t group_size_;
  int64_t groups_;
  LoopNest<3> rows_;
  void* codes_;
  float* scales_;
  const float* known_ = nullptr;  // Scales that the groups do not choose.
  int64_t code_stride_;
  int64_t scale_stride_;
  int64_t known_stride_;
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_QUANTIZATION_QUANTIZER_H_
