#include "infini/ops/operators/flash_mla_with_kvcache.h"
#include "native/cuda/ops/attention/attend.h"

namespace infini::ops::cuda {

void FlashMlaWithKvcache(const Context& context,
                         const FlashMlaWithKvcacheArgs& args) {
  Attend(context, Attention(args),
         {&args.out, args.softmax_lse ? &*args.softmax_lse : nullptr});
}

}  // namespace infini::ops::cuda
