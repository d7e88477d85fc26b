#include "infini/ops/operators/concat_and_cache_mla.h"

#include "ops/attention/cache_rules.h"
#include "ops/attention/token_store.h"

namespace infini::ops {

namespace rules {

void Check(const ConcatAndCacheMlaArgs& args) {
  RequireDtype("kv_c", args.kv_c, FloatTypes{});
  RequireRank("kv_c", args.kv_c, 2);
  RequireUnitLastStride("kv_c", args.kv_c);
  RequireDtype("k_pe", args.k_pe, args.kv_c.dtype());
  RequireRank("k_pe", args.k_pe, 2);
  RequireShape("k_pe", args.k_pe, {args.kv_c.size(0), args.k_pe.size(1)});
  RequireUnitLastStride("k_pe", args.k_pe);

  const Tensor& cache = args.kv_cache;
  CheckCacheDtype("kv_cache", cache, args.kv_c,
                  Float8Named(args.kv_cache_dtype));
  RequireRank("kv_cache", cache, 3);
  RequireShape(
      "kv_cache", cache,
      {cache.size(0), cache.size(1), args.kv_c.size(1) + args.k_pe.size(1)});
  RequireUnitLastStride("kv_cache", cache);
  CheckSlots(args.slot_mapping, args.kv_c.size(0));
  RequireSingleFloat("scale", args.scale);
}

}  // namespace rules

TokenStores Lower(const ConcatAndCacheMlaArgs& args) {
  const auto as_one_head = [&](const Tensor& tokens, int64_t first_channel) {
    const Tensor part =
        Narrow(args.kv_cache, 2, first_channel, Extent(tokens, 1));
    return TokenStore{Unsqueeze(tokens, 1), args.slot_mapping, args.scale,
                      Float8Named(args.kv_cache_dtype),
                      Unsqueeze(Unsqueeze(part, 2), 2)};
  };
  return {as_one_head(args.kv_c, 0),
          as_one_head(args.k_pe, Extent(args.kv_c, 1))};
}

}  // namespace infini::ops
