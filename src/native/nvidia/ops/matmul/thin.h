// A few rows times a weight, which is read once at the speed of memory.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_MATMUL_THIN_H_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_MATMUL_THIN_H_

#include "core/context.h"
#include "ops/matmul/product.h"

namespace infini::ops::nvidia {

// The steps of `fused_linear` around y = a * b + c.
struct Fusions {
  const Tensor* norm_weight = nullptr;
  float eps = 0;
  const Tensor* residual = nullptr;  // A matrix.
  bool gated = false;                // Then `y` has half the columns of `b`.
};

// Returns false, having done nothing, for what the kernel does not take.
bool TryMultiplyThin(const Context& context, const Tensor& a, const Tensor& b,
                     const std::optional<Tensor>& c, const Tensor& y,
                     const Fusions& fusions);

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_MATMUL_THIN_H_
