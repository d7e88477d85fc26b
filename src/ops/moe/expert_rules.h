// The checks that the operators over experts' weights share.

#ifndef INFINI_OPS_OPS_MOE_EXPERT_RULES_H_
#define INFINI_OPS_OPS_MOE_EXPERT_RULES_H_

#include "ops/moe/experts.h"
#include "ops/moe/routing.h"
#include "ops/quantization/packed_rules.h"

namespace infini::ops::rules {

// After this, the sizes of `weights` can be read.
inline void CheckStack(const char* name, const ExpertWeights& weights) {
  const Span<Tensor> parts = weights.parts;
  Require(!weights.is_packed || parts.size() == PackedParts::kCount, "`", name,
          "` must be one tensor, or the five of packed weights, got a list of ",
          parts.size());
  for (size_t i = 0; i < parts.size(); ++i) {
    const size_t rank = i == 1 ? 4 : 3;
    if (parts[i].ndim() == rank && parts[i].size(0) == parts[0].size(0))
      continue;
    FailValue("`", name, weights.is_packed ? Format("[", i, "]") : "",
              "` must have ", rank,
              " dimensions, with the experts along the first, got shape ",
              parts[i].shape());
  }
  Require(InRange(weights.experts() - 1, kMostExperts), "`", name,
          "` must have from 1 to ", kMostExperts, " experts, got ",
          weights.experts());
}

inline void CheckExpertWeights(const char* name, const char* bias_name,
                               const ExpertWeights& weights,
                               const Tensor& input) {
  if (weights.bias) {
    RequireLike(bias_name, *weights.bias,
                Spec({weights.experts(), weights.outputs()}, input));
  }
  if (!weights.is_packed)
    return RequireDtype(name, weights.parts[0], input.dtype());
  try {
    CheckPackedWeight(PackedParts(weights.parts, 0));
  } catch (const Error& error) {
    Fail(error.code(), "in each expert of `", name, "`, ", error.what());
  }
}

inline void CheckRoutes(const Routes& routes) {
  RequireDtype("topk_ids", routes.ids, IndexTypes{});
  RequireRank("topk_ids", routes.ids, 2);
  Require(routes.choices() <= kMostExperts, "`topk_ids` must have at most ",
          kMostExperts, " columns, got shape ", routes.ids.shape());
  if (!routes.expert_map) return;
  RequireDtype("expert_map", *routes.expert_map, IndexTypes{});
  RequireRank("expert_map", *routes.expert_map, 1);
}

}  // namespace infini::ops::rules

#endif  // INFINI_OPS_OPS_MOE_EXPERT_RULES_H_
