#ifndef INFINI_OPS_NATIVE_CUDA_OPS_MATMUL_FUSED_LINEAR_H_
#define INFINI_OPS_NATIVE_CUDA_OPS_MATMUL_FUSED_LINEAR_H_

#include "core/context.h"
#include "infini/ops/operators/fused_linear.h"

namespace infini::ops::cuda {

// A kernel for each step.
void FusedLinear(const Context& context, const FusedLinearArgs& args);

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_MATMUL_FUSED_LINEAR_H_
