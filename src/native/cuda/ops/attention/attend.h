#ifndef INFINI_OPS_NATIVE_CUDA_OPS_ATTENTION_ATTEND_H_
#define INFINI_OPS_NATIVE_CUDA_OPS_ATTENTION_ATTEND_H_

#include "core/context.h"
#include "native/cuda/last_kernel.h"
#include "ops/attention/attention.h"

namespace infini::ops::cuda {

// A build links NVIDIA's definition, or the portable one.
void Attend(const Context& context, const Attention& attention,
            WriteSet writes = {});

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_ATTENTION_ATTEND_H_
