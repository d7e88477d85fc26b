#ifndef INFINI_OPS_NATIVE_SHARED_OPS_MATMUL_SCALING_H_
#define INFINI_OPS_NATIVE_SHARED_OPS_MATMUL_SCALING_H_

#include "core/context.h"
#include "infini/ops/operators/cutlass_scaled_mm.h"
#include "native/shared/strided.h"

namespace infini::ops::shared {

// What `cutlass_scaled_mm` does with each sum.
class Scaling {
 public:
  explicit Scaling(const CutlassScaledMmArgs& args)
      : row_scales_(args.scale_a),
        column_scales_(args.scale_b),
        bias_(args.bias),
        out_(args.out) {
    if (args.scale_a.numel() > 1) row_scales_.stride = args.scale_a.stride(0);
    if (args.scale_b.numel() > 1)
      column_scales_.stride = args.scale_b.stride(1);
  }

  INFINI_OPS_HOST_DEVICE float RowScale(int64_t row) const {
    return row_scales_[row];
  }
  INFINI_OPS_HOST_DEVICE float ColumnScale(int64_t column) const {
    return column_scales_[column];
  }
  INFINI_OPS_HOST_DEVICE float Bias(int64_t column) const {
    return bias_ ? bias_(column) : 0;
  }

  INFINI_OPS_HOST_DEVICE const Floats<2>& out() const { return out_; }

  INFINI_OPS_HOST_DEVICE void Store(float sum, int64_t row,
                                    int64_t column) const {
    out_.Store(sum * RowScale(row) * ColumnScale(column) + Bias(column), row,
               column);
  }

 private:
  AnyVector<float, TypeList<float>> row_scales_;
  AnyVector<float, TypeList<float>> column_scales_;
  Floats<1> bias_;
  Floats<2> out_;
};

// For any device and layout.
void CutlassScaledMm(const Context& context, const CutlassScaledMmArgs& args);

}  // namespace infini::ops::shared

#endif  // INFINI_OPS_NATIVE_SHARED_OPS_MATMUL_SCALING_H_
