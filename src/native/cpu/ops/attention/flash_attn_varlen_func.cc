#include "core/context.h"
#include "native/cpu/ops/attention/attend.h"
#include "ops/attention/index_checks.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

void FlashAttnVarlenFunc(const Context& /*context*/,
                         const FlashAttnVarlenFuncArgs& args) {
  const Attention attention(args);
  rules::CheckPackedIndices(attention);
  Attend(attention);
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
