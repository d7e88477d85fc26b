#include "infini/ops/operators/flash_attn_with_kvcache.h"
#include "native/cuda/ops/attention/append.h"
#include "native/cuda/ops/attention/attend.h"

namespace infini::ops::cuda {

void FlashAttnWithKvcache(const Context& context,
                          const FlashAttnWithKvcacheArgs& args) {
  Attention attention(args);
  if (args.k) {
    const CacheAppend append(args, attention);
    RunAppend(context, attention, append);
  }
  Attend(context, attention,
         {&args.out, args.softmax_lse ? &*args.softmax_lse : nullptr});
}

}  // namespace infini::ops::cuda
