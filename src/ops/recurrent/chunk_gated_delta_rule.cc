#include "infini/ops/operators/chunk_gated_delta_rule.h"

#include "ops/recurrent/delta_rule.h"
#include "ops/recurrent/request_rules.h"
#include "outputs/chunk_gated_delta_rule.h"

namespace infini::ops::rules {

void CheckSizes(const ChunkGatedDeltaRuleArgs& args) {
  const Tensor& q = args.q;
  const Tensor& v = args.v;
  RequireRank("q", q, 4);
  RequireRank("v", v, 4);
  RequireRank("initial_state", args.initial_state, 4);
  Require(q.size(3) >= 1 && q.size(3) <= kMaxDeltaKeySize,
          "`q` must have a head size from 1 to ", kMaxDeltaKeySize,
          ", got shape ", q.shape());
  RequireShape("v", v, {q.size(0), q.size(1), v.size(2), v.size(3)});
  Require(q.size(2) > 0 && v.size(2) % q.size(2) == 0,
          "`v` must have a multiple of the ", q.size(2),
          " heads of `q`, got shape ", v.shape());
  RequireShape("initial_state", args.initial_state,
               {args.initial_state.size(0), v.size(2), v.size(3), q.size(3)});
  CheckOffsetsSize(args.cu_seqlens, "q", q);
}

void Check(const ChunkGatedDeltaRuleArgs& args) {
  RequireDtype("q", args.q, FloatTypes{});
  RequireDtype("v", args.v, args.q.dtype());
  RequireDtype("initial_state", args.initial_state, FloatTypes{});
  CheckSizes(args);
  RequireLike("k", args.k, args.q);
  RequireDtype("g", args.g, FloatTypes{});
  RequireShape("g", args.g, LeadingShape(args.v));
  RequireDtype("beta", args.beta, FloatTypes{});
  RequireShape("beta", args.beta, LeadingShape(args.v));
  Require(args.chunk_size > 0, "`chunk_size` must be positive, got ",
          args.chunk_size);
  RequireFinite("scale", args.scale.value_or(1));
  RequireLike("out", args.out, args.v);
  CheckRequests(args, {args, args.q, args.initial_state}, "initial_state");
  CheckFinalStates(args, "final_state", args.final_state,
                   SpecOfFinalState(args));
}

}  // namespace infini::ops::rules
