// `flash_attn_varlen_func`, once a team for each sequence has added up the
// lengths before it.

#include "core/views.h"
#include "infini/ops/operators/paged_attention_prefill_infinilm.h"
#include "native/shared/for_each.cuh"
#include "native/shared/ops/legacy/indices.h"
#include "native/shared/strided.h"

namespace infini::ops::shared {

namespace {

struct SumEarlier {
  INFINI_OPS_HOST_DEVICE void operator()(int64_t end) const {
    uint64_t sum = 0;
    for (int64_t i = team::Lane(); i < end; i += team::kSize) sum += lengths(i);
    sum = team::Sum(sum);
    if (team::Lane() == 0) sums[end] = static_cast<int32_t>(sum);
  }

  Integers<1> lengths;
  int32_t* sums;
};

}  // namespace

void PagedAttentionPrefillInfinilm(
    const Context& context, const PagedAttentionPrefillInfinilmArgs& args) {
  Temporaries temporaries(context);
  const Tensor table = AsDenseInt32(args.block_tables, temporaries);
  const Tensor query_offsets = AsDenseInt32(args.cum_seq_lens_q, temporaries);
  const Tensor key_offsets =
      temporaries.Take(query_offsets.shape(), DataType::kInt32);
  const Context steps = temporaries.context();
  ForEachRow(steps, Numel(key_offsets), Numel(key_offsets) / 8,
             SumEarlier{args.seq_lens, key_offsets.data<int32_t>()});
  const std::optional<Tensor> none;
  Run(steps, FlashAttnVarlenFuncArgs{args.q,
                                     SwapDims(args.k_cache, 1, 2),
                                     SwapDims(args.v_cache, 1, 2),
                                     query_offsets,
                                     key_offsets,
                                     args.alibi_slopes,
                                     table,
                                     Extent(args.q, 0),
                                     Extent(table, 1) * Extent(args.k_cache, 2),
                                     0,
                                     args.scale,
                                     true,
                                     {-1, -1},
                                     0,
                                     false,
                                     false,
                                     "auto",
                                     none,
                                     none,
                                     none,
                                     false,
                                     none,
                                     none,
                                     args.out,
                                     none,
                                     none});
}

}  // namespace infini::ops::shared
