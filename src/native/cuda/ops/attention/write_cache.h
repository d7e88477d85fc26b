#ifndef INFINI_OPS_NATIVE_CUDA_OPS_ATTENTION_WRITE_CACHE_H_
#define INFINI_OPS_NATIVE_CUDA_OPS_ATTENTION_WRITE_CACHE_H_

#include "core/context.h"
#include "ops/attention/token_store.h"

namespace infini::ops::cuda {

// Stores both parts of each token. Each of their vectors must be one run.
void WriteCache(const Context& context, const TokenStores& stores);

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_ATTENTION_WRITE_CACHE_H_
