#include "infini/ops/operators/fused_gated_delta_net_gating.h"

#include "ops/checks.h"
#include "outputs/fused_gated_delta_net_gating.h"

namespace infini::ops::rules {

void Check(const FusedGatedDeltaNetGatingArgs& args) {
  RequireDtype("a", args.a, FloatTypes{});
  RequireRank("a", args.a, 1, kMaxRank);
  RequireLike("b", args.b, args.a);
  RequireRowParameter("A_log", args.A_log, args.a);
  RequireRowParameter("dt_bias", args.dt_bias, args.a);
  Require(args.beta > 0, "`beta` must be positive, got ", args.beta);
  RequireLike("g", args.g, SpecOfG(args));
  RequireLike("beta_output", args.beta_output, SpecOfBetaOutput(args));
}

}  // namespace infini::ops::rules
