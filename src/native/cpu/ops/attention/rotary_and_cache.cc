#include "infini/ops/operators/rotary_and_cache.h"

#include "ops/attention/cache_rules.h"
#include "steps.h"

namespace infini::ops::cpu {

void RotaryAndCache(const Context& context, const RotaryAndCacheArgs& args) {
  // The later steps would find a bad index only after the first has written.
  rules::RequireIndicesWithin("positions", args.positions, 0,
                              Extent(args.cos_sin_cache, 0));
  rules::RequireSlotsBelow(
      args.slot_mapping, Extent(args.key_cache, 0) * Extent(args.key_cache, 1));
  if (args.query_norm)
    shared::Run(context, RmsNormArgs{args.query, *args.query_norm, args.eps,
                                     args.norm_offset, args.query});
  if (args.key_norm)
    shared::Run(context, RmsNormArgs{args.key, *args.key_norm, args.eps,
                                     args.norm_offset, args.key});
  shared::Run(context,
              RotaryEmbeddingArgs{args.positions, args.query, args.key,
                                  args.cos_sin_cache, Extent(args.key, 2),
                                  args.is_neox, 0, false});
  shared::Run(context, ReshapeAndCacheFlashArgs{
                           args.key, args.value, args.slot_mapping,
                           args.k_scale, args.v_scale, args.kv_cache_dtype,
                           args.key_cache, args.value_cache});
}

}  // namespace infini::ops::cpu
