#ifndef INFINI_OPS_NATIVE_CPU_OPS_ELEMENTWISE_CONVERT_H_
#define INFINI_OPS_NATIVE_CPU_OPS_ELEMENTWISE_CONVERT_H_

#include "infini/ops/tensor.h"

namespace infini::ops::cpu {

// Converts between any two dtypes, one element at a time.
void ConvertElements(const Tensor& input, const Tensor& out);

}  // namespace infini::ops::cpu

#endif  // INFINI_OPS_NATIVE_CPU_OPS_ELEMENTWISE_CONVERT_H_
