#include "native/nvidia/ops/attention/attend.h"

namespace infini::ops::nvidia {

void FlashAttnVarlenFunc(const Context& context,
                         const FlashAttnVarlenFuncArgs& args) {
  Attend(context, Attention(args));
}

}  // namespace infini::ops::nvidia
