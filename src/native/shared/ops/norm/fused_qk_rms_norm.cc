#include "infini/ops/operators/fused_qk_rms_norm.h"

#include "steps.h"

namespace infini::ops::shared {

void FusedQkRmsNorm(const Context& context, const FusedQkRmsNormArgs& args) {
  if (args.q.numel() > 0) {
    Run(context,
        RmsNormArgs{args.q, args.q_weight, args.eps, 0, args.q_output});
  }
  if (args.kv.numel() > 0) {
    Run(context,
        RmsNormArgs{args.kv, args.kv_weight, args.eps, 0, args.kv_output});
  }
}

}  // namespace infini::ops::shared
