#include "infini/ops/operators/fused_qk_norm.h"

#include "ops/attention/packed_heads.h"

namespace infini::ops::rules {

void Check(const FusedQkNormArgs& args) { CheckPackedHeads(args); }

}  // namespace infini::ops::rules
