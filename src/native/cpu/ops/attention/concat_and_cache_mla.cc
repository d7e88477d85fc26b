#include "native/cpu/ops/attention/store_tokens.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

void ConcatAndCacheMla(const Context& context,
                       const ConcatAndCacheMlaArgs& args) {
  StoreDenseTokens(context, Lower(args));
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
