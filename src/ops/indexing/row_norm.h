#ifndef INFINI_OPS_OPS_INDEXING_ROW_NORM_H_
#define INFINI_OPS_OPS_INDEXING_ROW_NORM_H_

// The p-norm by which `embedding` limits rows, on every device.

#include <cmath>

#include "core/host_device.h"

namespace infini::ops {

// Folds magnitudes in any order: `Scale(Merge(... Term(x) ...))`.
struct RowNorm {
  INFINI_OPS_HOST_DEVICE double Identity() const {
    return p == -kInfinity ? kInfinity : 0;
  }

  INFINI_OPS_HOST_DEVICE double Term(double x) const {
    if (p == 0) return x != 0 ? 1 : 0;
    return IsExtreme() ? fabs(x) : pow(fabs(x), p);
  }

  INFINI_OPS_HOST_DEVICE double Merge(double a, double b) const {
    if (!IsExtreme()) return a + b;
    return p > 0 ? Max(a, b) : Min(a, b);
  }

  // What the row is to be multiplied by.
  INFINI_OPS_HOST_DEVICE float Scale(double merged) const {
    const double norm = p == 0 || IsExtreme() ? merged : pow(merged, 1 / p);
    return norm > limit ? static_cast<float>(limit / (norm + 1e-7)) : 1;
  }

  INFINI_OPS_HOST_DEVICE bool IsExtreme() const { return fabs(p) == kInfinity; }

  double p;
  double limit;
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_INDEXING_ROW_NORM_H_
