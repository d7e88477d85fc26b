#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM80_ATTEND_H_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM80_ATTEND_H_

#include "native/nvidia/ops/attention/pass.h"

namespace infini::ops::nvidia::sm80 {

// Each type is compiled in a file of its own.
template <typename T>
void Attend(const Context& context, const Attention& attention,
            const Pass& pass, cuda::WriteSet writes);

}  // namespace infini::ops::nvidia::sm80

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM80_ATTEND_H_
