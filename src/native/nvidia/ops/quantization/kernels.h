// Our kernels for packed weights, each for what `ChoosePackedKernel` gives it.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZATION_KERNELS_H_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZATION_KERNELS_H_

#include "native/nvidia/ops/quantization/choice.h"

namespace infini::ops::nvidia {

void MultiplyPackedThin(const Context& context, const LinearProblem& problem,
                        const PackedTiles& tiles, const thin::StreamPlan& plan);

// `cuda::Dequantize` to 16 bits, for a weight that suits `PackedTiles`.
void DequantizeTiles(const Context& context, const PackedWeight& weight,
                     int64_t first_row, const Tensor& plain);

namespace sm90 {

// Each type has a file, so that they compile side by side.
template <typename T>
void MultiplyPacked(const Context& context, const LinearProblem& problem,
                    const PackedTiles& tiles, const PackedChoice& choice);

}  // namespace sm90

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZATION_KERNELS_H_
