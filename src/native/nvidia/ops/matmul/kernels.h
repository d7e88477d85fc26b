// Our kernels for 16-bit products, each for what `ChooseProduct` gives it.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_MATMUL_KERNELS_H_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_MATMUL_KERNELS_H_

#include "native/nvidia/ops/matmul/choice.h"

namespace infini::ops::nvidia {

// Returns false, having done nothing, where cuBLASLt is chosen.
bool TryMultiply(const Context& context, const LinearProblem& problem);

void MultiplyThin(const Context& context, const LinearProblem& problem,
                  ProductKernel kernel);

namespace sm90 {

void Multiply(const Context& context, const LinearProblem& problem,
              const SplitPlan& plan);

}  // namespace sm90

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_MATMUL_KERNELS_H_
