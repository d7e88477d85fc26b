#ifndef INFINI_OPS_OPS_MATMUL_SCALE_TERMS_H_
#define INFINI_OPS_OPS_MATMUL_SCALE_TERMS_H_

// The terms of `cutlass_scaled_mm`, whichever way its caller shaped them.

#include <optional>

#include "core/views.h"

namespace infini::ops {

struct CutlassScaledMmArgs;

// The channels, and the columns of `b`, that share a scale.
inline constexpr int kScaleBlock = 128;

struct ScaleTerms {
  // Whether K is cut into G groups with scales of their own. If not, G is 1,
  // and the scales can wait for the whole sum.
  bool are_by_block;
  int columns_per_scale;
  Tensor of_a;                 // [M, G]
  Tensor of_b;                 // [G, N / columns_per_scale]
  std::optional<Tensor> bias;  // [M, N]
};

ScaleTerms Lower(const CutlassScaledMmArgs& args);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_MATMUL_SCALE_TERMS_H_
