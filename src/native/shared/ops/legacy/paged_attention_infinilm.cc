#include "infini/ops/operators/paged_attention_infinilm.h"

#include "core/views.h"
#include "native/shared/ops/legacy/indices.h"

namespace infini::ops::shared {

void PagedAttentionInfinilm(const Context& context,
                            const PagedAttentionInfinilmArgs& args) {
  Temporaries temporaries(context);
  const Tensor table = AsDenseInt32(args.block_tables, temporaries);
  const Tensor lengths = AsDenseInt32(args.seq_lens, temporaries);
  const std::optional<Tensor> none;
  Run(temporaries.context(),
      FlashAttnWithKvcacheArgs{Unsqueeze(args.q, 1),
                               SwapDims(args.k_cache, 1, 2),
                               SwapDims(args.v_cache, 1, 2),
                               none,
                               none,
                               none,
                               none,
                               lengths,
                               none,
                               none,
                               table,
                               args.alibi_slopes,
                               args.scale,
                               false,
                               {-1, -1},
                               0,
                               false,
                               0,
                               false,
                               none,
                               none,
                               "auto",
                               false,
                               none,
                               none,
                               Unsqueeze(args.out, 1),
                               none});
}

}  // namespace infini::ops::shared
