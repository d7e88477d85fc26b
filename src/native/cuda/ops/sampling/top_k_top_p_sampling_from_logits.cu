#include "infini/ops/operators/top_k_top_p_sampling_from_logits.h"
#include "native/cuda/ops/sampling/draw.h"
#include "native/cuda/ops/sampling/parameters.cuh"

namespace infini::ops::cuda {

void TopKTopPSamplingFromLogits(const Context& context,
                                const TopKTopPSamplingFromLogitsArgs& args) {
  Scratch scratch(context);
  DrawTokens(context, scratch, SamplingOnDevice(context, scratch, args),
             args.logits.dtype());
}

}  // namespace infini::ops::cuda
