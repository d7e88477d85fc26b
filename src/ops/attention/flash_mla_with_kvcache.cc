#include "infini/ops/operators/flash_mla_with_kvcache.h"

#include "ops/attention/common_rules.h"
#include "outputs/flash_mla_with_kvcache.h"

namespace infini::ops {
namespace rules {

void CheckSizes(const FlashMlaWithKvcacheArgs& args) {
  RequireRank("q", args.q, 4);
  const auto widest =
      Min<int64_t>(Extent(args.q, 3), LatentCoverage::kWidestValue);
  Require(args.head_dim_v >= 1 && args.head_dim_v <= widest,
          "`head_dim_v` must be from 1 to ", widest, ", got ", args.head_dim_v);
}

void Check(const FlashMlaWithKvcacheArgs& args) {
  RequireDtype("q", args.q, FloatTypes{});
  CheckHeads("q", args.q, 4, args.q.dtype());
  CheckStoredKeys(args, "k_cache", args.k_cache, 3);
  CheckHeadSizes(args.q, "k_cache", args.k_cache, LatentCoverage::kWidestKey);
  CheckSizes(args);
  RequireLike("out", args.out, SpecOfOut(args));
  CheckBlockTable(args.block_table, args.q.size(0));
  CheckIndexVector("cache_seqlens", args.cache_seqlens, args.q.size(0));
  if (args.k_scale) RequireSingleFloat("k_scale", *args.k_scale);
  CheckCommonOptions(args);
  CheckBatchOptions(args);
  if (args.softmax_lse) {
    RequireLike("softmax_lse", *args.softmax_lse, SpecOfSoftmaxLse(args));
  }
}

}  // namespace rules

Attention::Attention(const FlashMlaWithKvcacheArgs& args)
    : Attention(args, Unsqueeze(args.k_cache, 2),
                Narrow(Unsqueeze(args.k_cache, 2), 3, 0, args.head_dim_v),
                args.k_scale) {
  TakeBatch(args);
  is_latent = true;
  cache_lengths = args.cache_seqlens.data<int32_t>();
  cache_row_count = batches;
  max_keys = capacity;
}

}  // namespace infini::ops
