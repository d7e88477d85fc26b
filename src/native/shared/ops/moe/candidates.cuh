#ifndef INFINI_OPS_NATIVE_SHARED_OPS_MOE_CANDIDATES_CUH_
#define INFINI_OPS_NATIVE_SHARED_OPS_MOE_CANDIDATES_CUH_

#include "native/shared/for_each.cuh"
#include "ops/moe/routing.h"
#include "ops/sampling/sampling.h"

namespace infini::ops::shared {

// A number for each item of a row. Each worker of a team holds every `kSize`th.
class Candidates {
 public:
  INFINI_OPS_HOST_DEVICE explicit Candidates(int count) : count_(count) {}

  // Calls `body(item, number)` on this worker's.
  template <typename Body>
  INFINI_OPS_HOST_DEVICE void ForEach(Body body) {
    for (int item = team::Lane(); item < count_; item += team::kSize)
      body(item, numbers_[item / team::kSize]);
  }

  // The best that ranks below `bound`. All workers must call it.
  INFINI_OPS_HOST_DEVICE Rank BestBelow(Rank bound) {
    Rank best = 0;
    ForEach([&](int item, float number) {
      const Rank rank = RankOf(CleanLogit(number), item);
      if (rank < bound) best = Max(best, rank);
    });
    return team::Largest(best);
  }

 private:
  int count_;
  float numbers_[kMostExperts / team::kSize];
};

inline constexpr Rank kAboveAll = ~Rank{0};

}  // namespace infini::ops::shared

#endif  // INFINI_OPS_NATIVE_SHARED_OPS_MOE_CANDIDATES_CUH_
