#include "linked/torch/flash_attn/varlen.h"

// The fork has no namespace, and takes one more tensor, which stays empty.
infini::ops::linked::VarlenFunction<std::optional<at::Tensor>&> mha_varlen_fwd;

namespace infini::ops::linked::metax {

void FlashAttnVarlenFunc(const Context& /*context*/,
                         const FlashAttnVarlenFuncArgs& args) {
  RunVarlen(args, [](auto&&... arguments) {
    std::optional<at::Tensor> none;
    return mha_varlen_fwd(arguments..., none);
  });
}

}  // namespace infini::ops::linked::metax
