// A product of 16-bit matrices, with the steps of `fused_linear` around it.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_MATMUL_PROBLEM_H_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_MATMUL_PROBLEM_H_

#include <optional>

#include "core/loop_nest.h"
#include "native/nvidia/product/factors.h"

namespace infini::ops::nvidia {

struct LinearProblem {
  Factors factors;
  const Tensor* bias;      // A vector, or a matrix whose rows are one.
  const Tensor* residual;  // A matrix.
  const Tensor& out;
};

// As a matrix, if its strides let its leading dimensions be one.
inline Tensor Stacked(const Tensor& tensor) {
  const LoopNest<1> rows = RowsOf(tensor);
  if (rows.depth > 1) return tensor;
  return {tensor.data(),
          Tensor::Shape{static_cast<size_t>(rows.count), tensor.size(-1)},
          tensor.dtype(), tensor.device(),
          Tensor::Strides{rows.strides[0][0], tensor.stride(-1)}};
}

inline const Tensor* OrNull(const std::optional<Tensor>& tensor) {
  return tensor ? &*tensor : nullptr;
}

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_MATMUL_PROBLEM_H_
