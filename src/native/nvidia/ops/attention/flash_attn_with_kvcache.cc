#include "infini/ops/operators/flash_attn_with_kvcache.h"
#include "native/cuda/ops/attention/append.h"
#include "native/nvidia/ops/attention/attend.h"

namespace infini::ops::nvidia {

void FlashAttnWithKvcache(const Context& context,
                          const FlashAttnWithKvcacheArgs& args) {
  Attention attention(args);
  if (args.k) {
    const CacheAppend append(args, attention);
    cuda::RunAppend(context, attention, append);
  }
  Attend(context, attention);
}

}  // namespace infini::ops::nvidia
