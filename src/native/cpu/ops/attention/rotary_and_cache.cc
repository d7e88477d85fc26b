#include "infini/ops/operators/rotary_and_cache.h"

#include "core/context.h"
#include "infini/ops/operators/reshape_and_cache_flash.h"
#include "infini/ops/operators/rms_norm.h"
#include "infini/ops/operators/rotary_embedding.h"
#include "ops/attention/cache_rules.h"

namespace infini::ops::cpu {

void ReshapeAndCacheFlash(const Context& context,
                          const ReshapeAndCacheFlashArgs& args);

namespace INFINI_OPS_ISA {

void RmsNorm(const Context& context, const RmsNormArgs& args);
void RotaryEmbedding(const Context& context, const RotaryEmbeddingArgs& args);

void RotaryAndCache(const Context& context, const RotaryAndCacheArgs& args) {
  // The later steps would find a bad index only after the first has written.
  rules::RequireIndicesWithin("positions", args.positions, 0,
                              Extent(args.cos_sin_cache, 0));
  rules::RequireSlotsBelow(
      args.slot_mapping, Extent(args.key_cache, 0) * Extent(args.key_cache, 1));
  if (args.query_norm)
    RmsNorm(context, {args.query, *args.query_norm, args.eps, args.query});
  if (args.key_norm)
    RmsNorm(context, {args.key, *args.key_norm, args.eps, args.key});
  RotaryEmbedding(context,
                  {args.positions, args.query, args.key, args.cos_sin_cache,
                   Extent(args.key, 2), args.is_neox, 0, false});
  const Tensor unused(nullptr, Tensor::Shape());
  ReshapeAndCacheFlash(
      context, {args.key, args.value, args.slot_mapping, unused, unused, "auto",
                args.key_cache, args.value_cache});
}

}  // namespace INFINI_OPS_ISA
}  // namespace infini::ops::cpu
