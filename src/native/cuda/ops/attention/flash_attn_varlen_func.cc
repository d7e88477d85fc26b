#include "infini/ops/operators/flash_attn_varlen_func.h"
#include "native/cuda/ops/attention/attend.h"

namespace infini::ops::cuda {

void FlashAttnVarlenFunc(const Context& context,
                         const FlashAttnVarlenFuncArgs& args) {
  Attend(context, Attention(args),
         {&args.out, args.softmax_lse ? &*args.softmax_lse : nullptr});
}

}  // namespace infini::ops::cuda
