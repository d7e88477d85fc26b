// A row with no filter, in which nothing is ranked. One pass sums up each
// stretch; see `sampling.h`. Bound by finding the masses.

#ifndef INFINI_OPS_NATIVE_CPU_OPS_SAMPLING_STRETCHES_H_
#define INFINI_OPS_NATIVE_CPU_OPS_SAMPLING_STRETCHES_H_

#include "native/cpu/ops/sampling/selection.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

template <typename T>
class Stretches : public Kept {
 public:
  Stretches(Run<const T> row, int64_t vocabulary, const Filter& filter)
      : Kept{-kInfinity, 0, 0},
        row_(row),
        filter_(filter),
        stretches_(ThreadScratch<Stretch>(CeilDiv(vocabulary, kStretch))) {
    const int64_t count = CeilDiv(vocabulary, kStretch);
    for (int64_t i = 0; i < count; ++i) {
      stretches_[i] = SumUp(i * kStretch,
                            Min<int64_t>(vocabulary - i * kStretch, kStretch));
      best = Max(best, stretches_[i].peak);
    }
    for (int64_t i = 0; i < count; ++i) mass += MassOf(stretches_[i]);
  }

  // The token that holds a point within `mass`.
  int64_t TokenAt(uint64_t point) const {
    int64_t i = 0;
    for (; point >= MassOf(stretches_[i]); ++i) point -= MassOf(stretches_[i]);
    Stretch so_far{stretches_[i].peak, 0};
    for (int64_t token = i * kStretch;; ++token) {
      so_far.mass += filter_.MassOf(LogitAt(row_, token), so_far.peak);
      if (MassOf(so_far) > point) return token;
    }
  }

 private:
  struct Stretch {
    float peak;
    uint64_t mass;  // Beside the peak.
  };

  Stretch SumUp(int64_t first, int64_t count) const {
    float logits[kStretch];
    Stretch stretch{-kInfinity, 0};
    for (int64_t i = 0; i < count; ++i) {
      logits[i] = LogitAt(row_, first + i);
      stretch.peak = Max(stretch.peak, logits[i]);
    }
    for (int64_t i = 0; i < count; ++i)
      stretch.mass += filter_.MassOf(logits[i], stretch.peak);
    return stretch;
  }

  uint64_t MassOf(Stretch stretch) const {
    return Scaled(stretch.mass, filter_.MassOf(stretch.peak, best));
  }

  Run<const T> row_;
  Filter filter_;
  Stretch* stretches_;
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_SAMPLING_STRETCHES_H_
