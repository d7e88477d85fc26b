#include "infini/ops/operators/fused_qk_norm_rope.h"

#include "native/shared/ops/attention/head_norms.h"

namespace infini::ops::shared {

void FusedQkNormRope(const Context& context, const FusedQkNormRopeArgs& args) {
  // The rotation would find a bad position only after the norms have written.
  if (context.device.type() == Device::Type::kCpu) {
    rules::RequireIndicesWithin("position_ids", args.position_ids, 0,
                                Extent(args.cos_sin_cache, 0));
  }
  const PackedHeads heads(args);
  NormalizeHeads(context, args, heads);
  Run(context, RotaryEmbeddingArgs{args.position_ids, heads.query, heads.key,
                                   args.cos_sin_cache, args.head_dim,
                                   args.is_neox, 0, false});
}

}  // namespace infini::ops::shared
