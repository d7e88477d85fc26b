#include "linked/torch/flash_attn/kvcache.h"

// The fork has no namespace. From MetaX's stack 3 on it takes one more tensor,
// which stays empty. The library has one of these, and the other is null.
[[gnu::weak]] infini::ops::linked::KvcacheFunction<> mha_fwd_kvcache;
[[gnu::weak]] infini::ops::linked::KvcacheFunction<std::optional<at::Tensor>&>
    mha_fwd_kvcache;

namespace infini::ops::linked::metax {

void FlashAttnWithKvcache(const Context& /*context*/,
                          const FlashAttnWithKvcacheArgs& args) {
  RunKvcache(args, [](auto&&... arguments) {
    MaybeTensor none;
    if (KvcacheFunction<>* const older = mha_fwd_kvcache)
      return older(arguments...);
    return mha_fwd_kvcache(arguments..., none);
  });
}

}  // namespace infini::ops::linked::metax
