#ifndef INFINI_OPS_NATIVE_CPU_OPS_ATTENTION_ATTEND_H_
#define INFINI_OPS_NATIVE_CPU_OPS_ATTENTION_ATTEND_H_

#include "ops/attention/attention.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

// The index tensors must have been checked.
void Attend(const Attention& attention);

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_ATTENTION_ATTEND_H_
