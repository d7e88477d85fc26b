#include "infini/ops/operators/reshape_and_cache.h"

#include "ops/attention/cache_rules.h"
#include "ops/attention/token_store.h"

namespace infini::ops {

namespace rules {

void Check(const ReshapeAndCacheArgs& args) {
  CheckTokensAndSlots(args, Float8Named(args.kv_cache_dtype));
  const Tensor& keys = args.key_cache;
  const size_t heads = args.key.size(1);
  const size_t head_size = args.key.size(2);
  RequireRank("key_cache", keys, 5);
  Require(keys.size(1) == heads && keys.size(2) * keys.size(4) == head_size,
          "`key_cache` must be [blocks, ", heads, ", ", head_size,
          " / x, block size, x], got shape ", keys.shape());
  RequireShape("value_cache", args.value_cache,
               {keys.size(0), heads, head_size, keys.size(3)});
  CheckWriterScales(args);
}

}  // namespace rules

TokenStores Lower(const ReshapeAndCacheArgs& args) {
  const auto by_token = [](const Tensor& cache) {
    return SwapDims(SwapDims(cache, 2, 3), 1, 2);
  };
  const std::optional<DataType> float8 = Float8Named(args.kv_cache_dtype);
  return {{{args.key, args.slot_mapping, args.k_scale, float8,
            by_token(args.key_cache)},
           {args.value, args.slot_mapping, args.v_scale, float8,
            by_token(Unsqueeze(args.value_cache, 4))}}};
}

}  // namespace infini::ops
