#include "native/cpu/ops/attention/store_tokens.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

void ReshapeAndCacheFlash(const Context& context,
                          const ReshapeAndCacheFlashArgs& args) {
  StoreDenseTokens(context, Lower(args));
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
