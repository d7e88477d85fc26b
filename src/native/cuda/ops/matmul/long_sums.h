#ifndef INFINI_OPS_NATIVE_CUDA_OPS_MATMUL_LONG_SUMS_H_
#define INFINI_OPS_NATIVE_CUDA_OPS_MATMUL_LONG_SUMS_H_

#include "core/context.h"
#include "ops/matmul/product.h"

namespace infini::ops::cuda {

// `Multiply` for float32, with an error that hardly grows with the depth.
void MultiplyInParts(const Context& context, const MatrixProduct& product);

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_MATMUL_LONG_SUMS_H_
