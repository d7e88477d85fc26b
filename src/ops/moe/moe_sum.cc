#include "infini/ops/operators/moe_sum.h"

#include "ops/checks.h"

namespace infini::ops::rules {

namespace {

Tensor OutputOf(const MoeSumArgs& args) {
  RequireRank("input", args.input, 3);
  return Spec({args.input.size(0), args.input.size(2)}, args.input);
}

}  // namespace

Outputs Infer(const MoeSumArgs& args) { return {OutputOf(args)}; }

void Check(const MoeSumArgs& args) {
  RequireDtype("input", args.input, FloatTypes{});
  RequireLike("output", args.output, OutputOf(args));
  if (args.topk_ids) {
    RequireDtype("topk_ids", *args.topk_ids, IndexTypes{});
    RequireShape("topk_ids", *args.topk_ids, LeadingShape(args.input));
  }
  if (args.expert_map) {
    Require(args.topk_ids.has_value(),
            "`topk_ids` must be given with `expert_map`");
    RequireDtype("expert_map", *args.expert_map, DataType::kInt32);
    RequireRank("expert_map", *args.expert_map, 1);
  }
}

}  // namespace infini::ops::rules
