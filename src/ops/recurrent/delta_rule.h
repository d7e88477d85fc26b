#ifndef INFINI_OPS_OPS_RECURRENT_DELTA_RULE_H_
#define INFINI_OPS_OPS_RECURRENT_DELTA_RULE_H_

// What the delta rule's kernels agree on.

#include <cmath>

#include "core/views.h"
#include "infini/ops/operators/chunk_gated_delta_rule.h"

namespace infini::ops {

inline constexpr int kMaxDeltaKeySize = 256;
inline constexpr float kL2NormEps = 1e-6F;

inline float QueryScaleOf(const ChunkGatedDeltaRuleArgs& args) {
  return args.scale.value_or(1 /
                             std::sqrt(static_cast<float>(Extent(args.k, 3))));
}

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_RECURRENT_DELTA_RULE_H_
