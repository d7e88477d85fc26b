#ifndef INFINI_OPS_NATIVE_CUDA_OPS_MATMUL_MULTIPLY_H_
#define INFINI_OPS_NATIVE_CUDA_OPS_MATMUL_MULTIPLY_H_

#include "core/context.h"
#include "ops/matmul/product.h"

namespace infini::ops::cuda {

void Multiply(const Context& context, MatrixProduct product);

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_MATMUL_MULTIPLY_H_
