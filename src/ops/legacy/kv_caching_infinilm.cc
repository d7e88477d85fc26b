#include "infini/ops/operators/kv_caching_infinilm.h"

#include "ops/legacy/common_rules.h"

namespace infini::ops::rules {

void Check(const KvCachingInfinilmArgs& args) {
  const Tensor& k = args.k;
  RequireDtype("k", k, FloatTypes{});
  RequireRank("k", k, 4);
  RequireLike("v", args.v, k);
  CheckLegacyIndices("past_kv_lengths", args.past_kv_lengths, {k.size(0)});
  RequireRank("k_cache", args.k_cache, 4);
  RequireLike("k_cache", args.k_cache,
              Spec({k.size(0), k.size(1), args.k_cache.size(2), k.size(3)}, k));
  RequireLike("v_cache", args.v_cache, args.k_cache);
}

}  // namespace infini::ops::rules
