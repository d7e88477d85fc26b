#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_SCALING_H_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_SCALING_H_

#include "infini/ops/operators/cutlass_scaled_mm.h"
#include "native/shared/strided.h"
#include "ops/matmul/scale_terms.h"

namespace infini::ops::nvidia {

// What the int8 kernels do with each sum: a scale for its row and one for its
// column, and a bias for its column.
class Scaling {
 public:
  static bool Takes(const ScaleTerms& terms) {
    const auto& bias = terms.bias;
    return !terms.are_by_block && terms.columns_per_scale == 1 &&
           (!bias || bias->size(0) == 1 || bias->stride(0) == 0);
  }

  explicit Scaling(const CutlassScaledMmArgs& args)
      : Scaling(Lower(args), args.out) {}

  INFINI_OPS_HOST_DEVICE float RowScale(int64_t row) const {
    return row_scales_[row];
  }
  INFINI_OPS_HOST_DEVICE float ColumnScale(int64_t column) const {
    return column_scales_[column];
  }
  INFINI_OPS_HOST_DEVICE float Bias(int64_t column) const {
    return bias_ ? bias_(column) : 0;
  }

  INFINI_OPS_HOST_DEVICE const shared::Floats<2>& out() const { return out_; }

  INFINI_OPS_HOST_DEVICE void Store(float sum, int64_t row,
                                    int64_t column) const {
    out_.Store(sum * RowScale(row) * ColumnScale(column) + Bias(column), row,
               column);
  }

 private:
  Scaling(const ScaleTerms& terms, const Tensor& out)
      : row_scales_(Select(terms.of_a, 1, 0)),
        column_scales_(Select(terms.of_b, 0, 0)),
        out_(out) {
    if (terms.bias) bias_ = Select(*terms.bias, 0, 0);
  }

  AnyVector<float, TypeList<float>> row_scales_;
  AnyVector<float, TypeList<float>> column_scales_;
  shared::Floats<1> bias_;
  shared::Floats<2> out_;
};

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_SCALING_H_
