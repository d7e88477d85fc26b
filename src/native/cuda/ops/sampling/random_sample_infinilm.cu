// One block finds the top k, and then the token, by radix selection. Bound by
// its passes over the logits.

#include "native/cuda/launch.cuh"
#include "native/cuda/ops/sampling/radix_select.cuh"
#include "ops/legacy/random_sample.h"

namespace infini::ops::cuda {

namespace {

__global__ void __launch_bounds__(kSelectThreads)
    QuantileKernel(const QuantileDraw draw) {
  AwaitEarlierKernels();
  const auto for_each_rank = [&](auto body) {
    for (int64_t token = threadIdx.x; token < draw.vocabulary;
         token += kSelectThreads)
      body(draw.RankAt(token));
  };
  const auto select = [&](uint64_t quota, auto weigh) {
    return SelectBound<true>(64, quota, [&](auto visit) {
      for_each_rank(
          [&](Rank rank) { visit(rank, [&] { return weigh(rank); }); });
    });
  };
  Rank best = 0;
  for_each_rank([&](Rank rank) { best = Max(best, rank); });
  best = ReduceTeam(best, Larger());
  if (draw.filter.k > 1) {
    const float best_logit = LogitOf(best);
    const auto mass_of = [&](Rank rank) {
      return draw.filter.MassOf(LogitOf(rank), best_logit);
    };
    const Rank last =
        select(draw.filter.k, [](Rank /*rank*/) { return uint64_t{1}; });
    uint64_t total = 0;
    uint64_t top = 0;
    for_each_rank([&](Rank rank) {
      total += mass_of(rank);
      if (rank >= last) top += mass_of(rank);
    });
    total = ReduceTeam(total, Plus());
    best = select(draw.Quota(total, ReduceTeam(top, Plus())), mass_of);
  }
  if (threadIdx.x == 0) draw.out.StoreAtOffset(TokenOf(best), 0);
}

}  // namespace

void RandomSampleInfinilm(const Context& context,
                          const RandomSampleInfinilmArgs& args) {
  Launch<QuantileKernel>(context, {1, kSelectThreads}, QuantileDraw(args));
}

}  // namespace infini::ops::cuda
