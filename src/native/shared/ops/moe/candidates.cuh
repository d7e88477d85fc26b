#ifndef INFINI_OPS_NATIVE_SHARED_OPS_MOE_CANDIDATES_CUH_
#define INFINI_OPS_NATIVE_SHARED_OPS_MOE_CANDIDATES_CUH_

#include <algorithm>
#include <functional>

#include "native/shared/for_each.cuh"
#include "ops/moe/routing.h"
#include "ops/sampling/sampling.h"

namespace infini::ops::shared {

// A score for each of up to `kMost` items, and a choice among them. Each worker
// of a team holds every `kSize`th item: in registers, if they are few.
template <int kMost>
class Candidates {
 public:
  INFINI_OPS_HOST_DEVICE explicit Candidates(int count) : count_(count) {}

  // Calls `body(item, score)` on this worker's.
  template <typename Body>
  INFINI_OPS_HOST_DEVICE void ForEach(Body body) {
    ForEachEntry([&](int item, Entry& entry) { body(item, entry.score); });
  }

  // Chooses the `count` with the best `merit(item, score)`, the lower item
  // winning ties, and tells all workers of each. All must call it.
  template <typename Merit, typename Tell>
  INFINI_OPS_HOST_DEVICE void Choose(int count, Merit merit, Tell tell) {
    ForEachEntry([&](int item, Entry& entry) {
      entry.standing = RankOf(CleanLogit(merit(item, entry.score)), 0) >> 32;
    });
#ifndef INFINI_OPS_ON_GPU
    if (count > 2) return ChooseBySorting(count, tell);
#endif
    for (int place = 0; place < count; ++place) {
      uint32_t own_best = 0;
      int own_item = 0;
      ForEachEntry([&](int item, const Entry& entry) {
        if (entry.standing > own_best) own_item = item;
        own_best = Max(own_best, entry.standing);
      });
      const bool is_best = team::Largest(own_best) == own_best;
      const int winner = ~team::Largest<uint32_t>(is_best ? ~own_item : 0);
      ForEachEntry([&](int item, Entry& entry) {
        if (item == winner) entry.standing = place;
      });
      tell(winner);
    }
  }

  template <typename Merit>
  INFINI_OPS_HOST_DEVICE void Choose(int count, Merit merit) {
    Choose(count, merit, [](int /*item*/) {});
  }

  // Calls `body(item, score, place)` on those of this worker's that were
  // chosen.
  template <typename Body>
  INFINI_OPS_HOST_DEVICE void ForEachChosen(Body body) {
    ForEachEntry([&](int item, const Entry& entry) {
      if (entry.standing < kMost)
        body(item, entry.score, static_cast<int>(entry.standing));
    });
  }

  // All must call it.
  INFINI_OPS_HOST_DEVICE float SumOfChosen() {
    float sum = 0;
    ForEachChosen(
        [&](int /*item*/, float score, int /*place*/) { sum += score; });
    return team::Sum(sum);
  }

 private:
  static constexpr int kEach = CeilDiv(kMost, team::kSize);

  struct Entry {
    float score;
    // Its merit's bits, in order; once chosen, its place, which is below them
    // all.
    uint32_t standing;
  };

  // A lone worker would make `count` passes.
  template <typename Tell>
  void ChooseBySorting(int count, Tell tell) {
    Rank ranks[kMost];
    for (int item = 0; item < count_; ++item)
      ranks[item] =
          Rank{entries_[item].standing} << 32 | ~static_cast<uint32_t>(item);
    if (8 * count < count_) {  // Few pass the heap's top.
      std::partial_sort(ranks, ranks + count, ranks + count_, std::greater<>());
    } else {
      std::nth_element(ranks, ranks + count, ranks + count_, std::greater<>());
      std::sort(ranks, ranks + count, std::greater<>());
    }
    for (int place = 0; place < count; ++place) {
      const auto winner = static_cast<int>(TokenOf(ranks[place]));
      entries_[winner].standing = place;
      tell(winner);
    }
  }

  template <typename Body>
  INFINI_OPS_HOST_DEVICE void ForEachEntry(Body body) {
    if constexpr (kEach <= 8) {
      INFINI_OPS_UNROLL
      for (int i = 0; i < kEach; ++i) {
        const int item = i * team::kSize + team::Lane();
        if (item < count_) body(item, entries_[i]);
      }
    } else {
      for (int item = team::Lane(); item < count_; item += team::kSize)
        body(item, entries_[item / team::kSize]);
    }
  }

  int count_;
  Entry entries_[kEach];
};

// Calls `body(T{}, most)` with the type of `scores` [tokens, experts], and a
// constant to give to `Candidates`.
template <typename Body>
void VisitScores(const Tensor& scores, Body body) {
  constexpr int kFew = 256;
  VisitType(FloatTypes{}, scores.dtype(), [&](auto type) {
    if (scores.size(1) <= kFew)
      return body(type, std::integral_constant<int, kFew>());
    body(type, std::integral_constant<int, kMostExperts>());
  });
}

}  // namespace infini::ops::shared

#endif  // INFINI_OPS_NATIVE_SHARED_OPS_MOE_CANDIDATES_CUH_
