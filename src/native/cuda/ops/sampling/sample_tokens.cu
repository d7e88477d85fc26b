// Each step is a launch of its own, and the draw is the plain sampler's.

#include "native/cuda/ops/sampling/draw.h"
#include "native/cuda/ops/sampling/parameters.cuh"
#include "native/shared/ops/sampling/in_steps.h"

namespace infini::ops::cuda {

void SampleTokens(const Context& context, const SampleTokensArgs& args) {
  RequireSeedInCapture(context, args.seed);
  shared::SampleInSteps(
      context, args, [&](const Context& steps, const Tensor& adjusted) {
        Scratch scratch(steps);
        Sampling sampling(args, adjusted);
        BringSamplingToDevice(steps, scratch, args, sampling);
        BringToDevice(steps, scratch, args.min_p, sampling.min_p);
        DrawTokens(steps, scratch, sampling, adjusted.dtype());
      });
}

}  // namespace infini::ops::cuda
