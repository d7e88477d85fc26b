#ifndef INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_LOGPROBS_H_
#define INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_LOGPROBS_H_

#include "native/cuda/ops/sampling/survey.h"
#include "ops/sampling/logprobs.h"

namespace infini::ops::cuda {

// After the survey. If it `follows_draw` too, it runs beside that, and waits
// only for the tokens.
void FindLogprobs(const Context& context, const Logprobs& call,
                  const Survey& survey, bool follows_draw);

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_LOGPROBS_H_
