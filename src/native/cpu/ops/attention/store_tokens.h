#ifndef INFINI_OPS_NATIVE_CPU_OPS_ATTENTION_STORE_TOKENS_H_
#define INFINI_OPS_NATIVE_CPU_OPS_ATTENTION_STORE_TOKENS_H_

#include "core/context.h"
#include "ops/attention/token_store.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

// For caches in which each head's channels are dense.
void StoreDenseTokens(const Context& context, const TokenStores& stores);

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_ATTENTION_STORE_TOKENS_H_
