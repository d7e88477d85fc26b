// The 8-bit kernels, each for what `ChooseScaledKernel` gives it.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_KERNELS_H_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_KERNELS_H_

#include "native/nvidia/ops/quantized/choice.h"

namespace infini::ops::nvidia {

void MultiplyScaledInSquares(const Context& context,
                             const ScaledProblem& problem);

void MultiplyScaledThin(const Context& context, const ScaledProblem& problem,
                        ScaledKernel kernel);

namespace sm90 {

void MultiplyScaled(const Context& context, const ScaledProblem& problem,
                    const SplitPlan& plan);

}  // namespace sm90

namespace tiles {

void MultiplyScaled(const Context& context, const ScaledProblem& problem,
                    const Plan& plan);

}  // namespace tiles

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_KERNELS_H_
