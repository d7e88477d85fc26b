#ifndef INFINI_OPS_NATIVE_CPU_OPS_ELEMENTWISE_CAST_TENSOR_H_
#define INFINI_OPS_NATIVE_CPU_OPS_ELEMENTWISE_CAST_TENSOR_H_

#include "infini/ops/tensor.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

// Converts `input` to the dtype of `out`.
void CastTensor(const Tensor& input, const Tensor& out);

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_ELEMENTWISE_CAST_TENSOR_H_
