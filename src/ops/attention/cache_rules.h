// The rules of the operators that write tokens to a paged cache.

#ifndef INFINI_OPS_OPS_ATTENTION_CACHE_RULES_H_
#define INFINI_OPS_OPS_ATTENTION_CACHE_RULES_H_

#include "ops/checks.h"

namespace infini::ops::rules {

template <typename Args>
void CheckCacheWrite(const Args& args) {
  RequireDtype("key", args.key, FloatTypes{});
  RequireRank("key", args.key, 3);
  RequireLike("value", args.value, args.key);
  RequireDtype("key_cache", args.key_cache, args.key.dtype());
  RequireRank("key_cache", args.key_cache, 4);
  RequireShape("key_cache", args.key_cache,
               {args.key_cache.size(0), args.key_cache.size(1),
                args.key.size(1), args.key.size(2)});
  RequireLike("value_cache", args.value_cache, args.key_cache);
  RequireUnitLastStride("key", args.key);
  RequireUnitLastStride("value", args.value);
  RequireUnitLastStride("key_cache", args.key_cache);
  RequireUnitLastStride("value_cache", args.value_cache);
  RequireDtype("slot_mapping", args.slot_mapping, DataType::kInt64);
  RequireRank("slot_mapping", args.slot_mapping, 1);
  RequireContiguous("slot_mapping", args.slot_mapping);
  Require(args.slot_mapping.size(0) <= args.key.size(0),
          "`slot_mapping` must have at most ", args.key.size(0),
          " slots, one for each token, got ", args.slot_mapping.size(0));
}

}  // namespace infini::ops::rules

#endif  // INFINI_OPS_OPS_ATTENTION_CACHE_RULES_H_
