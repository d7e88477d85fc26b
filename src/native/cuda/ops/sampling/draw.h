#ifndef INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_DRAW_H_
#define INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_DRAW_H_

#include "native/cuda/ops/sampling/survey.h"

namespace infini::ops::cuda {

// After the survey.
void DrawTokens(const Context& context, const Sampling& sampling,
                const Survey& survey);

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_DRAW_H_
