#include <algorithm>

#include "native/cpu/ops/sampling/ranks.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

namespace {

// Unlike `std::greater`, it gives each instruction set its own sorts.
struct Better {
  bool operator()(Rank a, Rank b) const { return a > b; }
};

}  // namespace

Rank KeepBest(Rank* ranks, int64_t size, int64_t count) {
  std::nth_element(ranks, ranks + count - 1, ranks + size, Better());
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
  std::sort(ranks, ranks + size, Better());
}

uint64_t MassOf(const Rank* ranks, int64_t size, const Filter& filter,
                float best) {
  uint64_t mass = 0;
  for (int64_t i = 0; i < size; ++i) {
    mass += filter.MassOf(LogitOf(ranks[i]), best);
  }
  return mass;
}

Selection::Selection(Rank* ranks, const Filter& filter)
    : Kept{},
      filter_(filter),
      ranks_(ranks),
      masses_(ranks + filter.k),
      spare_(ranks + 2 * filter.k) {
  const Rank* const end = ranks + filter.k;
  Rank first = ranks[0];
  Rank last = ranks[0];
  for (const Rank* rank = ranks; rank < end; ++rank) {
    first = Max(first, *rank);
    last = Min(last, *rank);
  }
  int64_t size = 0;
  uint64_t total = 0;
  for (const Rank* rank = ranks; rank < end; ++rank) {
    const uint64_t own = filter.MassOf(LogitOf(*rank), LogitOf(first));
    ranks[size] = *rank;
    masses_[size] = own;
    size += own > 0;
    total += own;
  }
  best = LogitOf(first);
  bound = last;
  mass = total;
  size_ = size;
}

void Selection::KeepNucleus(uint64_t quota) {
  const Rank last = Max(bound, BoundOfNucleus(quota));
  uint64_t total = 0;
  for (int64_t i = 0, size = size_; i < size; ++i) {
    masses_[i] *= ranks_[i] >= last;  // A branch would often be mispredicted.
    total += masses_[i];
  }
  bound = last;
  mass = total;
}

void Selection::SortByToken() {
  size_ = std::remove_if(ranks_, ranks_ + size_,
                         [&](Rank rank) { return rank < bound; }) -
          ranks_;
  std::sort(ranks_, ranks_ + size_,
            [](Rank a, Rank b) { return TokenOf(a) < TokenOf(b); });
  for (int64_t i = 0; i < size_; ++i)
    masses_[i] = filter_.MassOf(LogitOf(ranks_[i]), best);
}

int64_t Selection::TokenAt(uint64_t point) const {
  int64_t i = 0;
  for (; point >= masses_[i]; ++i) point -= masses_[i];
  return TokenOf(ranks_[i]);
}

// A histogram of the masses finds the band of logits in which the nucleus ends,
// so that only its few tokens are ranked.
Rank Selection::BoundOfNucleus(uint64_t quota) const {
  constexpr int kBandsPerOctave = 32;
  constexpr int kBands = 32 * kBandsPerOctave;  // Lower odds have no mass.
  const auto band_of = [&](Rank rank) {
    const float logit = LogitOf(rank);
    const float octaves =
        logit == best ? 0 : (best - logit) * filter_.sharpness;
    return Min(static_cast<int>(octaves * kBandsPerOctave), kBands - 1);
  };
  uint64_t bands[kBands] = {};
  for (int64_t i = 0; i < size_; ++i) bands[band_of(ranks_[i])] += masses_[i];
  for (int band = 0; band < kBands; quota -= bands[band++]) {
    if (bands[band] < quota) continue;
    const Rank* const end =
        std::copy_if(ranks_, ranks_ + size_, spare_,
                     [&](Rank rank) { return band_of(rank) == band; });
    return NucleusBound(spare_, end - spare_, filter_, best, quota);
  }
  return 0;
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
