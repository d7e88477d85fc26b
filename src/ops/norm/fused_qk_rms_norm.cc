#include "infini/ops/operators/fused_qk_rms_norm.h"

#include "ops/checks.h"

namespace infini::ops::rules {

void Check(const FusedQkRmsNormArgs& args) {
  RequireDtype("q", args.q, FloatTypes{});
  RequireRank("q", args.q, 1, kMaxRank);
  RequireRowParameter("q_weight", args.q_weight, args.q);
  RequireLike("q_output", args.q_output, args.q);
  RequireDtype("kv", args.kv, FloatTypes{});
  RequireRank("kv", args.kv, 1, kMaxRank);
  RequireRowParameter("kv_weight", args.kv_weight, args.kv);
  RequireLike("kv_output", args.kv_output, args.kv);
  RequireEps(args.eps);
}

}  // namespace infini::ops::rules
