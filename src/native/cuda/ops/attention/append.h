#ifndef INFINI_OPS_NATIVE_CUDA_OPS_ATTENTION_APPEND_H_
#define INFINI_OPS_NATIVE_CUDA_OPS_ATTENTION_APPEND_H_

#include "core/context.h"
#include "ops/attention/append.h"

namespace infini::ops::cuda {

void RunAppend(const Context& context, const Attention& attention,
               const CacheAppend& append);

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_ATTENTION_APPEND_H_
