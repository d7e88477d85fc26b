#include "infini/ops/operators/topk_softmax.h"

#include "ops/moe/routing.h"

namespace infini::ops {

Routing Lower(const TopkSoftmaxArgs& args) {
  return {
      args.gating_output,       args.bias, args.is_padding,   false,
      args.renormalize,         1,         args.topk_weights, args.topk_indices,
      args.token_expert_indices};
}

namespace rules {

void Check(const TopkSoftmaxArgs& args) {
  CheckRouting(Lower(args), "bias", "topk_indices");
}

}  // namespace rules

}  // namespace infini::ops
