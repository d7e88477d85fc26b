#include "native/cuda/ops/attention/attend.h"

namespace infini::ops::cuda {

void FlashAttnVarlenFunc(const Context& context,
                         const FlashAttnVarlenFuncArgs& args) {
  Attend(context, Attention(args));
}

}  // namespace infini::ops::cuda
