#ifndef INFINI_OPS_NATIVE_CUDA_OPS_ATTENTION_PORTABLE_ATTEND_H_
#define INFINI_OPS_NATIVE_CUDA_OPS_ATTENTION_PORTABLE_ATTEND_H_

#include "native/cuda/ops/attention/attend.h"

namespace infini::ops::cuda::portable {

// Takes every call, on any GPU.
void Attend(const Context& context, const Attention& attention,
            WriteSet writes);

}  // namespace infini::ops::cuda::portable

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_ATTENTION_PORTABLE_ATTEND_H_
