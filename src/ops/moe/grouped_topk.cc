#include "infini/ops/operators/grouped_topk.h"

#include "ops/moe/routing.h"
#include "outputs/grouped_topk.h"

namespace infini::ops::rules {
namespace {

template <typename Args>
void CheckGroups(const Args& args) {
  CheckScores("scores", args.scores);
  const int64_t experts = Extent(args.scores, 1);
  const int64_t groups = args.num_expert_group;
  Require(groups >= 1 && groups <= experts / 2 && experts % groups == 0,
          "`num_expert_group` must split the ", experts,
          " experts into equal groups of 2 or more, got ", groups);
  Require(InRange(args.topk_group - 1, groups),
          "`topk_group` must be from 1 to ", groups, ", got ", args.topk_group);
  const int64_t candidates = args.topk_group * (experts / groups);
  Require(InRange(args.topk - 1, candidates), "`topk` must be from 1 to ",
          candidates, ", got ", args.topk);
}

template <typename Args>
void CheckRouting(const Args& args) {
  CheckGroups(args);
  RequireLike("topk_values", args.topk_values, SpecOfTopkValues(args));
  RequireLike("topk_indices", args.topk_indices, SpecOfTopkIndices(args));
  RequireFitsFloat("routed_scaling_factor", args.routed_scaling_factor);
  Require(InRange(args.scoring_func, 2), "`scoring_func` must be 0 or 1, got ",
          args.scoring_func);
}

}  // namespace

void CheckSizes(const GroupedTopkArgs& args) { CheckGroups(args); }
void CheckSizes(const GroupedTopkArgs2& args) { CheckGroups(args); }

void Check(const GroupedTopkArgs& args) {
  CheckRouting(args);
  RequireDtype("bias", args.bias, FloatTypes{});
  RequireShape("bias", args.bias, {args.scores.size(1)});
}

void Check(const GroupedTopkArgs2& args) { CheckRouting(args); }

}  // namespace infini::ops::rules
