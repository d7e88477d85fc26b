#ifndef INFINI_OPS_NATIVE_CPU_OPS_SAMPLING_SELECTION_H_
#define INFINI_OPS_NATIVE_CPU_OPS_SAMPLING_SELECTION_H_

// One pass collects a row's k best tokens: it compares a vector at a time with
// the worst of those so far, which it seldom beats. The rest looks at the k
// alone.

#include "native/cpu/ops/sampling/ranks.h"
#include "native/cpu/scratch.h"
#include "native/cpu/simd/chunks.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

template <typename T>
Run<const T> RowOf(const LogitRows& rows, int64_t row) {
  return {rows.LogitsOf<T>(row), rows.token_stride};
}

template <typename T>
float LogitAt(Run<const T> row, int64_t token) {
  return CleanLogit(Convert<float>(row[token]));
}

// The `k` best tokens, in at least `room` places of the thread's scratch
// memory.
template <typename T>
Rank* CollectBest(Run<const T> row, int64_t vocabulary, int64_t k,
                  int64_t room = 0) {
  const int64_t capacity = Min(2 * k + 64, vocabulary);
  Rank* const ranks = ThreadScratch<Rank>(Max(capacity, room));
  int64_t size = 0;
  Rank bound = 0;
  const auto consider = [&](int64_t begin, int64_t end) {
    for (int64_t token = begin; token < end; ++token) {
      const Rank rank = RankOf(LogitAt(row, token), token);
      if (rank < bound) continue;
      if (size == capacity) bound = KeepBest(ranks, std::exchange(size, k), k);
      ranks[size++] = rank;
    }
  };
  int64_t token = 0;
  if constexpr (kIsOneOf<T, FloatTypes>) {
    for (; AreDense(row) && token + kLanes <= vocabulary; token += kLanes) {
      if (bound == 0 || Any(Load(row.data + token) > LogitOf(bound))) {
        consider(token, token + kLanes);
      }
    }
  }
  consider(token, vocabulary);
  if (size > k) KeepBest(ranks, size, k);
  return ranks;
}

// With `joint`, top-p is measured against the whole row.
template <typename T>
Selection Select(Run<const T> row, int64_t vocabulary, const Filter& filter,
                 bool joint = false) {
  Selection kept(
      CollectBest(row, vocabulary, filter.k, Selection::RoomFor(filter)),
      filter);
  if (!filter.has_top_p()) return kept;
  uint64_t total = kept.mass;
  if (joint && filter.k < vocabulary) {
    total = 0;
    for (int64_t token = 0; token < vocabulary; ++token)
      total += filter.MassOf(LogitAt(row, token), kept.best);
  }
  kept.KeepNucleus(filter.Quota(total));
  return kept;
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_SAMPLING_SELECTION_H_
