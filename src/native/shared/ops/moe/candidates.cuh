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

  // Gives each item the score `read(item)`.
  template <typename Reader>
  INFINI_OPS_HOST_DEVICE void Read(Reader read) {
    ForEachEntry([&](int item, Entry& entry) {
      const float score = read(Min(item, count_ - 1));
      entry.score = item < count_ ? score : -kInfinity;
    });
  }

  // Calls `body(score)` on this worker's, and on any padding, which `Read`
  // makes -inf.
  template <typename Body>
  INFINI_OPS_HOST_DEVICE void ForEach(Body body) {
    ForEachEntry([&](int /*item*/, Entry& entry) { body(entry.score); });
  }

  // Chooses the `count` with the best `merit(item, score)`, the lower item
  // winning ties, and tells all workers of each. All must call it.
  template <typename Merit, typename Tell>
  INFINI_OPS_HOST_DEVICE void Choose(int count, Merit merit, Tell tell) {
    ForEachEntry([&](int item, Entry& entry) {
      entry.standing =
          item < count_ ? RankOf(CleanLogit(merit(item, entry.score)), 0) >> 32
                        : kMost;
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
    if constexpr (kIsInRegisters) {
      // Workers go through theirs side by side, whichever registers hold them.
      for (uint32_t least = 0;;) {
        Entry next{0, kMost};
        int next_item = 0;
        ForEachEntry([&](int item, const Entry& entry) {
          if (entry.standing < least || entry.standing >= next.standing) return;
          next = entry;
          next_item = item;
        });
        if (next.standing == kMost) return;
        body(next_item, next.score, static_cast<int>(next.standing));
        least = next.standing + 1;
      }
    } else {
      ForEachEntry([&](int item, const Entry& entry) {
        if (entry.standing < kMost)
          body(item, entry.score, static_cast<int>(entry.standing));
      });
    }
  }

  // All must call it.
  INFINI_OPS_HOST_DEVICE float SumOfChosen() {
    float sum = 0;
    ForEachEntry([&](int /*item*/, const Entry& entry) {
      sum += entry.standing < kMost ? entry.score : 0;
    });
    return team::Sum(sum);
  }

 private:
  static constexpr int kEach = CeilDiv(kMost, team::kSize);
  static constexpr bool kIsInRegisters = kEach <= 8;

  struct Entry {
    float score;
    // Its merit's bits, in order; once chosen, its place, which is below them
    // all. Padding has `kMost`, between the two.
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

  // With padding in registers: a lone warp takes longer over a branch than over
  // what it would skip.
  template <typename Body>
  INFINI_OPS_HOST_DEVICE void ForEachEntry(Body body) {
    if constexpr (kIsInRegisters) {
      INFINI_OPS_UNROLL
      for (int i = 0; i < kEach; ++i)
        body(i * team::kSize + team::Lane(), entries_[i]);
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
  constexpr int kFew = 128;
  constexpr int kSome = 256;
  VisitType(FloatTypes{}, scores.dtype(), [&](auto type) {
    if (scores.size(1) <= kFew)
      return body(type, std::integral_constant<int, kFew>());
    if (scores.size(1) <= kSome)
      return body(type, std::integral_constant<int, kSome>());
    body(type, std::integral_constant<int, kMostExperts>());
  });
}

}  // namespace infini::ops::shared

#endif  // INFINI_OPS_NATIVE_SHARED_OPS_MOE_CANDIDATES_CUH_
