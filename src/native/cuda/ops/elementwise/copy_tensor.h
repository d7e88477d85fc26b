#ifndef INFINI_OPS_NATIVE_CUDA_OPS_ELEMENTWISE_COPY_TENSOR_H_
#define INFINI_OPS_NATIVE_CUDA_OPS_ELEMENTWISE_COPY_TENSOR_H_

#include "core/context.h"
#include "infini/ops/tensor.h"

namespace infini::ops::cuda {

// Copies between tensors of one dtype, broadcasting the source.
void CopyTensor(const Context& context, const Tensor& source,
                const Tensor& out);

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_ELEMENTWISE_COPY_TENSOR_H_
