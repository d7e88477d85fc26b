#ifndef INFINI_OPS_NATIVE_SHARED_OPS_ATTENTION_STORE_TOKENS_H_
#define INFINI_OPS_NATIVE_SHARED_OPS_ATTENTION_STORE_TOKENS_H_

#include "core/context.h"
#include "ops/attention/token_store.h"

namespace infini::ops::shared {

void StoreTokens(const Context& context, const TokenStores& stores);

}  // namespace infini::ops::shared

#endif  // INFINI_OPS_NATIVE_SHARED_OPS_ATTENTION_STORE_TOKENS_H_
