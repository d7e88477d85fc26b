#ifndef INFINI_OPS_NATIVE_CUDA_OPS_ELEMENTWISE_CAST_TENSOR_H_
#define INFINI_OPS_NATIVE_CUDA_OPS_ELEMENTWISE_CAST_TENSOR_H_

#include "core/context.h"
#include "infini/ops/tensor.h"

namespace infini::ops::cuda {

// Converts `input` to the dtype of `out`.
void CastTensor(const Context& context, const Tensor& input, const Tensor& out);

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_ELEMENTWISE_CAST_TENSOR_H_
