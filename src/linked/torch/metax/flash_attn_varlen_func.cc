#include "linked/torch/flash_attn/varlen.h"

// The fork has no namespace. From MetaX's stack 3 on it takes one more tensor,
// which stays empty, and later `return_max_logit` too. The library has one of
// these, and the others are null.
[[gnu::weak]] infini::ops::linked::VarlenFunction<> mha_varlen_fwd;
[[gnu::weak]] infini::ops::linked::VarlenFunction<std::optional<at::Tensor>&>
    mha_varlen_fwd;
[[gnu::weak]] infini::ops::linked::VarlenFunction<std::optional<at::Tensor>&,
                                                  bool>
    mha_varlen_fwd;

namespace infini::ops::linked::metax {

void FlashAttnVarlenFunc(const Context& /*context*/,
                         const FlashAttnVarlenFuncArgs& args) {
  RunVarlen(args, [](auto&&... arguments) {
    MaybeTensor none;
    if (VarlenFunction<>* const older = mha_varlen_fwd)
      return older(arguments...);
    if (VarlenFunction<MaybeTensor&, bool>* const newer = mha_varlen_fwd)
      return newer(arguments..., none, false);
    return mha_varlen_fwd(arguments..., none);
  });
}

}  // namespace infini::ops::linked::metax
