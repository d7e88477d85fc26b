#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_ATTEND_H_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_ATTEND_H_

#include "core/context.h"
#include "ops/attention/attention.h"

namespace infini::ops::nvidia {

void Attend(const Context& context, const Attention& attention);

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_ATTEND_H_
