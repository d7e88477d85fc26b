#include "linked/torch/flash_attn/kvcache.h"

namespace flash {
infini::ops::linked::KvcacheFunction<> mha_fwd_kvcache;
}

namespace infini::ops::linked::nvidia {

void FlashAttnWithKvcache(const Context& /*context*/,
                          const FlashAttnWithKvcacheArgs& args) {
  RunKvcache(args, flash::mha_fwd_kvcache);
}

}  // namespace infini::ops::linked::nvidia
