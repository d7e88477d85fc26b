// The int8 kernels, each for what `ChooseScaledKernel` gives it.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_KERNELS_H_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_KERNELS_H_

#include "native/nvidia/ops/quantized/choice.h"

namespace infini::ops::nvidia {

void MultiplyScaledInSquares(const Context& context,
                             const CutlassScaledMmArgs& args);

void MultiplyScaledThin(const Context& context, const CutlassScaledMmArgs& args,
                        ScaledKernel kernel);

namespace sm90 {

void MultiplyScaled(const Context& context, const CutlassScaledMmArgs& args,
                    const ScaledChoice& choice);

}  // namespace sm90

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_KERNELS_H_
