#include <algorithm>
#include <functional>

#include "native/cpu/ops/sampling/ranks.h"

namespace infini::ops::cpu {

Rank KeepBest(Rank* ranks, int64_t size, int64_t count) {
  std::nth_element(ranks, ranks + count - 1, ranks + size, std::greater<>());
  return ranks[count - 1];
}

Rank NucleusBound(Rank* ranks, int64_t size, const Filter& filter, float best,
                  uint64_t quota) {
  while (size > 1) {
    const int64_t half = size / 2;
    KeepBest(ranks, size, half);
    const uint64_t mass = MassOf(ranks, half, filter, best);
    if (mass >= quota) {
      size = half;
    } else {
      quota -= mass;
      ranks += half;
      size -= half;
    }
  }
  return MassOf(ranks, 1, filter, best) >= quota ? ranks[0] : 0;
}

void SortBestFirst(Rank* ranks, int64_t size) {
  std::sort(ranks, ranks + size, std::greater<>());
}

void SortByToken(Rank* ranks, int64_t size) {
  std::sort(ranks, ranks + size,
            [](Rank a, Rank b) { return TokenOf(a) < TokenOf(b); });
}

uint64_t MassOf(const Rank* ranks, int64_t size, const Filter& filter,
                float best) {
  uint64_t mass = 0;
  for (int64_t i = 0; i < size; ++i) {
    mass += filter.MassOf(LogitOf(ranks[i]), best);
  }
  return mass;
}

}  // namespace infini::ops::cpu
