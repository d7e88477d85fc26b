// One block finds the top k, and then the token. Bound by its passes over the
// logits.

#include "native/cuda/ops/sampling/select.cuh"
#include "ops/legacy/random_sample.h"

namespace infini::ops::cuda {

namespace {

__global__ void __launch_bounds__(kRowThreads)
    QuantileKernel(const QuantileDraw draw) {
  AwaitEarlierKernels();
  const FloatRun logits(draw.logits.data, draw.logits.dtype, 0,
                        draw.logits.stride, draw.vocabulary);
  Tokens tokens{logits, draw.filter};
  Rank chosen = 0;
  tokens.ForEachAnywhere([&](Rank rank) { chosen = Max(chosen, rank); });
  chosen = ReduceBlock(chosen, WarpLargest());
  if (draw.filter.k > 1) {
    tokens.best = LogitOf(chosen);
    const uint64_t total = TotalMass(tokens);
    Keep(tokens, {Goal::kCount, static_cast<uint64_t>(draw.filter.k)});
    chosen =
        Select(tokens, {Goal::kMass, draw.Quota(total, TotalMass(tokens))});
  }
  if (threadIdx.x == 0) draw.out.StoreAtOffset(TokenOf(chosen), 0);
}

}  // namespace

void RandomSampleInfinilm(const Context& context,
                          const RandomSampleInfinilmArgs& args) {
  Launch<QuantileKernel>(context, {1, kRowThreads}, QuantileDraw(args));
}

}  // namespace infini::ops::cuda
