#ifndef INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_PLAN_CUH_
#define INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_PLAN_CUH_

#include "native/cuda/ops/sampling/floats.cuh"
#include "native/cuda/ops/sampling/survey.h"

namespace infini::ops::cuda {

// An output's settings, as the survey hands them on. Each is a load or more
// from a tensor of any type, which the next kernel would otherwise wait for.
struct alignas(16) RowPlan {
  FloatRun logits;
  Filter filter;
  uint64_t bits;  // Of its draw.
  Method method;
};

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_PLAN_CUH_
