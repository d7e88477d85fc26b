#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_SCALING_H_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_SCALING_H_

#include "native/nvidia/ops/quantized/problem.h"
#include "native/shared/strided.h"

namespace infini::ops::nvidia {

// What is left to do with a whole sum: a scale for its row and one for its
// column, unless they went by block, and a bias.
class Scaling {
 public:
  explicit Scaling(const ScaledProblem& problem)
      : bias_(problem.terms.bias), out_(problem.out) {
    if (problem.is_by_block()) return;
    row_scales_ = Scales(Select(problem.terms.of_a, 1, 0));
    column_scales_ = Scales(Select(problem.terms.of_b, 0, 0));
  }

  INFINI_OPS_HOST_DEVICE float RowScale(int64_t row) const {
    return row_scales_ ? row_scales_[row] : 1;
  }
  INFINI_OPS_HOST_DEVICE float ColumnScale(int64_t column) const {
    return column_scales_ ? column_scales_[column] : 1;
  }
  INFINI_OPS_HOST_DEVICE float Bias(int64_t row, int64_t column) const {
    return bias_ ? bias_(row, column) : 0;
  }

  template <typename Visitor>
  INFINI_OPS_HOST_DEVICE void ForScalesOf(int64_t row, int64_t column,
                                          Visitor visitor) const {
    if (!row_scales_) return;
    visitor(static_cast<float*>(row_scales_.data) + row * row_scales_.stride);
    visitor(static_cast<float*>(column_scales_.data) +
            column * column_scales_.stride);
  }

  INFINI_OPS_HOST_DEVICE const shared::Floats<2>& bias() const { return bias_; }
  INFINI_OPS_HOST_DEVICE const shared::Floats<2>& out() const { return out_; }

  INFINI_OPS_HOST_DEVICE void Store(float sum, int64_t row,
                                    int64_t column) const {
    out_.Store(sum * RowScale(row) * ColumnScale(column) + Bias(row, column),
               row, column);
  }

 private:
  using Scales = AnyVector<float, TypeList<float>>;

  Scales row_scales_;
  Scales column_scales_;
  shared::Floats<2> bias_;
  shared::Floats<2> out_;
};

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_SCALING_H_
