#include "infini/ops/operators/moe_sum.h"

#include "ops/checks.h"
#include "outputs/moe_sum.h"

namespace infini::ops::rules {

void CheckSizes(const MoeSumArgs& args) { RequireRank("input", args.input, 3); }

void Check(const MoeSumArgs& args) {
  RequireDtype("input", args.input, FloatTypes{});
  CheckSizes(args);
  RequireLike("output", args.output, SpecOfOutput(args));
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
