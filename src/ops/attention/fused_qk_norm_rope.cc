#include "infini/ops/operators/fused_qk_norm_rope.h"

#include "ops/attention/packed_heads.h"
#include "ops/attention/rotary_rules.h"

namespace infini::ops::rules {

void Check(const FusedQkNormRopeArgs& args) {
  CheckPackedHeads(args);
  CheckTurnedRows("qkv", args.qkv);
  RequireLike("position_ids", args.position_ids,
              Spec({args.qkv.size(0)}, DataType::kInt64, args.qkv));
  RequireContiguous("position_ids", args.position_ids);
  CheckCosSinCache(args.cos_sin_cache, args.head_dim);
}

}  // namespace infini::ops::rules
