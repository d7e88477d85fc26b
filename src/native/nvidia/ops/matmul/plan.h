#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_MATMUL_PLAN_H_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_MATMUL_PLAN_H_

#include <cstdint>

#include "native/cuda/ops/matmul/blas.h"
#include "native/nvidia/cublaslt.h"

namespace infini::ops::nvidia {

// All that the choice of an algorithm depends on: d = op(a) * op(b). Every
// member is 64 bits wide, so problems can be compared and hashed as bytes.
struct BlasProblem {
  cuda::blas::Matrix a;
  cuda::blas::Matrix b;
  cuda::blas::Matrix d;
  int64_t batches;
  int64_t dtype;
  int64_t compute_type;
  int64_t has_bias;
  int64_t device;
};

struct BlasPlan {
  BlasProblem problem;
  cublasLtMatmulDescOpaque_t operation;
  cublasLtMatrixLayoutOpaque_t a;
  cublasLtMatrixLayoutOpaque_t b;
  cublasLtMatrixLayoutOpaque_t d;
  cublasLtMatmulHeuristicResult_t choice;
};

// From a cache of fixed size that belongs to this thread. The plan is valid
// until the thread asks for another.
BlasPlan& PlanFor(const Context& context, const BlasProblem& problem);

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_MATMUL_PLAN_H_
