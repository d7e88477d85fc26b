#include "linked/torch/flash_attn/kvcache.h"

// The fork has no namespace, and takes one more tensor, which stays empty.
infini::ops::linked::KvcacheFunction<std::optional<at::Tensor>&>
    mha_fwd_kvcache;

namespace infini::ops::linked::metax {

void FlashAttnWithKvcache(const Context& /*context*/,
                          const FlashAttnWithKvcacheArgs& args) {
  RunKvcache(args, [](auto&&... arguments) {
    std::optional<at::Tensor> none;
    return mha_fwd_kvcache(arguments..., none);
  });
}

}  // namespace infini::ops::linked::metax
