#include "infini/ops/operators/paged_caching_infinilm.h"

#include "core/adapter.h"
#include "infini/ops/operators/reshape_and_cache_flash.h"
#include "ops/checks.h"

namespace infini::ops::rules {

void Adapt(const PagedCachingInfinilmArgs& args,
           Next<ReshapeAndCacheFlashArgs> next) {
  RequireRank("k_cache", args.k_cache, 4);
  RequireRank("v_cache", args.v_cache, 4);
  const Tensor unused(nullptr, Tensor::Shape());
  next({args.k, args.v, args.slot_mapping, unused, unused, "auto",
        SwapDims(args.k_cache, 1, 2), SwapDims(args.v_cache, 1, 2)});
}

}  // namespace infini::ops::rules
