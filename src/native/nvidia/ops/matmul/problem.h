// A product of 16-bit matrices, with the steps of `fused_linear` around it.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_MATMUL_PROBLEM_H_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_MATMUL_PROBLEM_H_

#include "native/nvidia/product/factors.h"

namespace infini::ops::nvidia {

struct LinearProblem {
  Factors factors;
  const Tensor* bias;      // A vector, or a matrix whose rows are one.
  const Tensor* residual;  // A matrix.
  const Tensor& out;
};

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_MATMUL_PROBLEM_H_
