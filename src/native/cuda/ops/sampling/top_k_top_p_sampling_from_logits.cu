#include "infini/ops/operators/top_k_top_p_sampling_from_logits.h"
#include "native/cuda/ops/sampling/draw.h"
#include "native/cuda/ops/sampling/parameters.cuh"

namespace infini::ops::cuda {

void TopKTopPSamplingFromLogits(const Context& context,
                                const TopKTopPSamplingFromLogitsArgs& args) {
  Scratch scratch(context);
  const Sampling sampling = SamplingOnDevice(context, scratch, args);
  SurveyCall call{sampling, sampling.outputs, sampling.indices,
                  sampling.check_nan, sampling.draws};
  call.for_filters = NewSurvey(scratch, sampling.outputs, sampling.vocabulary);
  RunSurvey(context, call);
  DrawTokens(context, sampling, call.for_filters);
}

}  // namespace infini::ops::cuda
