#include "native/cuda/ops/sampling/draw.cuh"
#include "native/cuda/ops/sampling/parameters.cuh"

namespace infini::ops::cuda {

void TopKTopPSamplingFromLogits(const Context& context,
                                const TopKTopPSamplingFromLogitsArgs& args) {
  Scratch scratch(context);
  const Sampling sampling = SamplingOnDevice(context, scratch, args);
  VisitType(FloatAndDoubleTypes{}, args.logits.dtype(), [&](auto type) {
    Launch<DrawKernel<decltype(type)>>(
        context, {sampling.outputs, kSelectThreads}, sampling);
  });
}

}  // namespace infini::ops::cuda
