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

// The `k` best tokens, in the thread's scratch memory.
template <typename T>
Rank* CollectBest(Run<const T> row, int64_t vocabulary, int64_t k) {
  const int64_t capacity = Min(2 * k + 64, vocabulary);
  Rank* const ranks = ThreadScratch<Rank>(capacity);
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

// With the kept tokens that have any mass.
struct Selection : Kept {
  Rank* ranks;
  int64_t size;
};

// With `joint`, top-p is measured against the whole row.
template <typename T>
Selection Select(Run<const T> row, int64_t vocabulary, const Filter& filter,
                 bool joint = false) {
  Rank* const ranks = CollectBest(row, vocabulary, filter.k);
  Rank best_rank = 0;
  Rank bound = ranks[0];
  for (int64_t i = 0; i < filter.k; ++i) {
    best_rank = Max(best_rank, ranks[i]);
    bound = Min(bound, ranks[i]);
  }
  const float best = LogitOf(best_rank);

  int64_t size = filter.k;
  const auto keep_if = [&](auto wanted) {
    const int64_t count = std::exchange(size, 0);
    for (int64_t i = 0; i < count; ++i) {
      if (wanted(ranks[i])) ranks[size++] = ranks[i];
    }
  };
  // Tokens of no mass can never be drawn, and are most of a real vocabulary.
  uint64_t total = 0;
  keep_if([&](Rank rank) {
    const uint64_t mass = filter.MassOf(LogitOf(rank), best);
    total += mass;
    return mass > 0;
  });
  if (!filter.has_top_p()) return {{best, bound, total}, ranks, size};

  if (joint) {
    total = 0;
    for (int64_t token = 0; token < vocabulary; ++token)
      total += filter.MassOf(LogitAt(row, token), best);
  }
  bound =
      Max(bound, NucleusBound(ranks, size, filter, best, filter.Quota(total)));
  keep_if([&](Rank rank) { return rank >= bound; });
  return {{best, bound, MassOf(ranks, size, filter, best)}, ranks, size};
}

template <typename T>
int64_t DrawToken(const Sampling& sampling, int64_t output) {
  const int64_t row = sampling.RowOf(output);
  const Filter filter = sampling.FilterOf(row);
  const Selection kept = Select(RowOf<T>(sampling, row), sampling.vocabulary,
                                filter, sampling.joint);
  if (sampling.Refuses(kept.best)) return -1;
  // With neither filter, they still stand in the order of their tokens.
  if (filter.k < sampling.vocabulary || filter.has_top_p())
    SortByToken(kept.ranks, kept.size);
  uint64_t point = sampling.Draw(output, kept.mass);
  for (const Rank* rank = kept.ranks;; ++rank) {
    const uint64_t mass = filter.MassOf(LogitOf(*rank), kept.best);
    if (point < mass) return TokenOf(*rank);
    point -= mass;
  }
}

// Threads share the rows.
template <typename T>
void DrawTokens(const Sampling& sampling) {
  ParallelForEach(sampling.outputs, sampling.vocabulary, [&](int64_t output) {
    sampling.Store(output, DrawToken<T>(sampling, output));
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_SAMPLING_SELECTION_H_
