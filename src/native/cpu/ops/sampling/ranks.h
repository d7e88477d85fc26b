#ifndef INFINI_OPS_NATIVE_CPU_OPS_SAMPLING_RANKS_H_
#define INFINI_OPS_NATIVE_CPU_OPS_SAMPLING_RANKS_H_

// Selection among ranked tokens, in linear time: nothing here sorts the
// vocabulary.

#include "ops/sampling/sampling.h"

namespace infini::ops::cpu {

// Moves the `count` best ranks to the front, and returns the worst of them.
Rank KeepBest(Rank* ranks, int64_t size, int64_t count);

// The worst rank in the shortest prefix, best first, whose mass reaches
// `quota`. If none does, 0. Reorders `ranks`.
Rank NucleusBound(Rank* ranks, int64_t size, const Filter& filter, float best,
                  uint64_t quota);

void SortBestFirst(Rank* ranks, int64_t size);
void SortByToken(Rank* ranks, int64_t size);

uint64_t MassOf(const Rank* ranks, int64_t size, const Filter& filter,
                float best);

}  // namespace infini::ops::cpu

#endif  // INFINI_OPS_NATIVE_CPU_OPS_SAMPLING_RANKS_H_
