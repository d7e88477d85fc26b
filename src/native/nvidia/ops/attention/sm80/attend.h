#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM80_ATTEND_H_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM80_ATTEND_H_

#include "core/context.h"
#include "native/cuda/last_kernel.h"
#include "ops/attention/attention.h"

namespace infini::ops::nvidia::sm80 {

// Each type is compiled in a file of its own.
template <typename T, typename Cache>
void Attend(const Context& context, const Attention& attention, bool is_decode,
            cuda::WriteSet writes);

}  // namespace infini::ops::nvidia::sm80

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM80_ATTEND_H_
