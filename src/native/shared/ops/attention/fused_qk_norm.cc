#include "infini/ops/operators/fused_qk_norm.h"

#include "native/shared/ops/attention/head_norms.h"

namespace infini::ops::shared {

void FusedQkNorm(const Context& context, const FusedQkNormArgs& args) {
  NormalizeHeads(context, args, PackedHeads(args));
}

}  // namespace infini::ops::shared
