#ifndef INFINI_OPS_OPS_INDEXING_ROW_NORM_H_
#define INFINI_OPS_OPS_INDEXING_ROW_NORM_H_

// The p-norm by which `embedding` limits rows, on every device.

#include <cmath>

#include "core/host_device.h"

namespace infini::ops {

// Folds magnitudes in any order: `Scale(Merge(... Term(x) ...))`.
template <typename Real>
struct BasicRowNorm {
  INFINI_OPS_HOST_DEVICE Real Identity() const {
    return p == -kInfinity ? kInfinity : 0;
  }

  INFINI_OPS_HOST_DEVICE Real Term(Real x) const {
    if (p == 0) return x != 0 ? 1 : 0;
    return IsExtreme() ? std::fabs(x) : std::pow(std::fabs(x), p);
  }

  INFINI_OPS_HOST_DEVICE Real Merge(Real a, Real b) const {
    if (!IsExtreme()) return a + b;
    return p > 0 ? Max(a, b) : Min(a, b);
  }

  // What the row is to be multiplied by, if its elements were in `unit`s.
  INFINI_OPS_HOST_DEVICE float Scale(Real merged, Real unit = 1) const {
    const Real norm =
        unit * (p == 0 || IsExtreme() ? merged : std::pow(merged, 1 / p));
    return norm > limit ? static_cast<float>(limit / (norm + Real{1e-7})) : 1;
  }

  INFINI_OPS_HOST_DEVICE bool IsExtreme() const {
    return std::fabs(p) == kInfinity;
  }

  Real p;
  Real limit;
};

using RowNorm = BasicRowNorm<double>;

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_INDEXING_ROW_NORM_H_
