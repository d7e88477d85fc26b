#include "native/cuda/ops/sampling/draw.cuh"
#include "native/cuda/ops/sampling/parameters.cuh"

namespace infini::ops::cuda {

void TopKTopPSamplingFromLogits(const Context& context,
                                const TopKTopPSamplingFromLogitsArgs& args) {
  Scratch scratch(context);
  const Sampling sampling = SamplingOnDevice(context, scratch, args);
  Peaks peaks{nullptr,
              static_cast<int>(CeilDiv(sampling.vocabulary, kStretch))};
  peaks.values = scratch.Take<float>(sampling.outputs * peaks.count);
  VisitType(FloatAndDoubleTypes{}, args.logits.dtype(), [&](auto type) {
    using T = decltype(type);
    const int64_t warps =
        sampling.outputs * CeilDiv(peaks.count, kWarpStretches);
    Launch<PeaksKernel<T>>(context, TeamsFor(warps, kWarpSize), sampling,
                           peaks);
    Launch<DrawKernel<T>>(context, {sampling.outputs, kSelectThreads}, sampling,
                          peaks);
  });
}

}  // namespace infini::ops::cuda
