#include "linked/torch/flash_attn/varlen.h"

namespace flash {
infini::ops::linked::VarlenFunction<> mha_varlen_fwd;
}

namespace infini::ops::linked::nvidia {

void FlashAttnVarlenFunc(const Context& /*context*/,
                         const FlashAttnVarlenFuncArgs& args) {
  RunVarlen(args, flash::mha_varlen_fwd);
}

}  // namespace infini::ops::linked::nvidia
