// One thread selects, in linear time.

#include "core/context.h"
#include "native/cpu/ops/sampling/ranks.h"
#include "native/cpu/scratch.h"
#include "ops/legacy/random_sample.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

void RandomSampleInfinilm(const Context& /*context*/,
                          const RandomSampleInfinilmArgs& args) {
  const QuantileDraw draw(args);
  const Filter& filter = draw.filter;
  Rank* const ranks = ThreadScratch<Rank>(draw.vocabulary);
  Rank best_rank = 0;
  for (int64_t token = 0; token < draw.vocabulary; ++token) {
    ranks[token] = draw.RankAt(token);
    best_rank = Max(best_rank, ranks[token]);
  }
  const float best = LogitOf(best_rank);
  KeepBest(ranks, draw.vocabulary, filter.k);
  const uint64_t quota =
      draw.Quota(MassOf(ranks, draw.vocabulary, filter, best),
                 MassOf(ranks, filter.k, filter, best));
  draw.out.StoreAtOffset(
      TokenOf(NucleusBound(ranks, filter.k, filter, best, quota)), 0);
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
