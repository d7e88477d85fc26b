#ifndef INFINI_OPS_OPS_MOE_ROUTING_H_
#define INFINI_OPS_OPS_MOE_ROUTING_H_

// What the routers share.

#include "ops/checks.h"

namespace infini::ops {

struct TopkSigmoidArgs;
struct TopkSoftmaxArgs;

// A row's scores are kept on the stack, and the experts' counts in shared
// memory.
inline constexpr int kMostExperts = 4096;

struct Routing {
  const Tensor& logits;
  const std::optional<Tensor>& bias;
  const std::optional<Tensor>& is_padding;
  bool uses_sigmoid;
  bool renormalizes;
  float factor;
  const Tensor& weights;
  const Tensor& ids;
  const std::optional<Tensor>& sources;
};

Routing Lower(const TopkSigmoidArgs& args);
Routing Lower(const TopkSoftmaxArgs& args);

namespace rules {

inline void CheckRouteCounts(const Tensor& ids, int64_t experts) {
  Require(InRange(experts - 1, kMostExperts),
          "`num_experts` must be from 1 to ", kMostExperts, ", got ", experts);
  Require(Numel(ids) <= 1 << 30,
          "`topk_ids` must have at most 2^30 elements, got shape ",
          ids.shape());
}

inline void CheckScores(const char* name, const Tensor& scores) {
  RequireDtype(name, scores, FloatTypes{});
  RequireRank(name, scores, 2);
  Require(InRange(Extent(scores, 1) - 1, kMostExperts), "`", name,
          "` must have from 1 to ", kMostExperts, " experts, got shape ",
          scores.shape());
}

inline void CheckRouting(const Routing& routing, const char* bias_name,
                         const char* ids_name) {
  const Tensor& logits = routing.logits;
  CheckScores("gating_output", logits);
  if (routing.bias)
    RequireLike(bias_name, *routing.bias,
                Spec({logits.size(1)}, DataType::kFloat32, logits));
  if (routing.is_padding) {
    RequireDtype("is_padding", *routing.is_padding,
                 {DataType::kBool, DataType::kUInt8});
    RequireShape("is_padding", *routing.is_padding, {logits.size(0)});
  }
  const Tensor& weights = routing.weights;
  RequireDtype("topk_weights", weights, DataType::kFloat32);
  RequireRank("topk_weights", weights, 2);
  Require(
      weights.size(0) == logits.size(0) && weights.size(1) <= logits.size(1),
      "`topk_weights` must have ", logits.size(0), " rows and at most ",
      logits.size(1), " columns, got shape ", weights.shape());
  RequireDtype(ids_name, routing.ids, TypeList<int32_t, uint32_t, int64_t>{});
  RequireShape(ids_name, routing.ids, weights.shape());
  if (!routing.sources) return;
  RequireLike("token_expert_indices", *routing.sources,
              Spec(weights.shape(), DataType::kInt32, logits));
  Require(
      weights.numel() <= INT32_MAX,
      "`token_expert_indices` must have fewer than 2^31 elements, got shape ",
      weights.shape());
}

}  // namespace rules

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_MOE_ROUTING_H_
