#ifndef INFINI_OPS_NATIVE_CPU_OPS_SAMPLING_RANKS_H_
#define INFINI_OPS_NATIVE_CPU_OPS_SAMPLING_RANKS_H_

// Selection among ranked tokens, in linear time: nothing here sorts the
// vocabulary.

#include "ops/sampling/sampling.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

// Moves the `count` best ranks to the front, and returns the worst of them.
Rank KeepBest(Rank* ranks, int64_t size, int64_t count);

// The worst rank in the shortest prefix, best first, whose mass reaches
// `quota`. If none does, 0. Reorders `ranks`.
Rank NucleusBound(Rank* ranks, int64_t size, const Filter& filter, float best,
                  uint64_t quota);

void SortBestFirst(Rank* ranks, int64_t size);

uint64_t MassOf(const Rank* ranks, int64_t size, const Filter& filter,
                float best);

// The kept tokens and their masses, in the order in which they were given.
class Selection : public Kept {
 public:
  static int64_t RoomFor(const Filter& filter) { return 3 * filter.k; }

  // `ranks` has the top k, and `RoomFor(filter)` places to work in.
  Selection(Rank* ranks, const Filter& filter);

  void KeepNucleus(uint64_t quota);
  void SortByToken();

  // The token that holds a point within `mass`.
  int64_t TokenAt(uint64_t point) const;

 private:
  Rank BoundOfNucleus(uint64_t quota) const;

  Filter filter_;
  Rank* ranks_;
  uint64_t* masses_;
  Rank* spare_;
  int64_t size_ = 0;
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_SAMPLING_RANKS_H_
