#ifndef INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_DRAW_H_
#define INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_DRAW_H_

#include "native/cuda/scratch.h"
#include "ops/sampling/sampling.h"

namespace infini::ops::cuda {

// The parameters must be on the device. `dtype` is the logits'.
void DrawTokens(const Context& context, Scratch& scratch,
                const Sampling& sampling, DataType dtype);

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_DRAW_H_
