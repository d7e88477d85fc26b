#include "infini/ops/operators/topk_sigmoid.h"

#include "ops/moe/routing.h"

namespace infini::ops {

Routing Lower(const TopkSigmoidArgs& args) {
  return {
      args.gating_output,       args.e_score_correction_bias,
      args.is_padding,          true,
      args.renormalize,         static_cast<float>(args.routed_scaling_factor),
      args.topk_weights,        args.topk_ids,
      args.token_expert_indices};
}

namespace rules {

void Check(const TopkSigmoidArgs& args) {
  RequireFitsFloat("routed_scaling_factor", args.routed_scaling_factor);
  CheckRouting(Lower(args), "e_score_correction_bias", "topk_ids");
}

}  // namespace rules

}  // namespace infini::ops
