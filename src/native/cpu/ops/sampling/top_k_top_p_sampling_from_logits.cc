// Threads share the rows. One pass collects the k best tokens: it compares a
// vector at a time with the worst of those so far, which it seldom beats. The
// rest looks at the k alone.

#include "infini/ops/operators/top_k_top_p_sampling_from_logits.h"
#include "core/context.h"
#include "native/cpu/ops/sampling/ranks.h"
#include "native/cpu/scratch.h"
#include "native/cpu/simd/chunks.h"
#include "ops/checks.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

namespace {

template <typename T>
Run<const T> RowOf(const Sampling& sampling, int64_t row) {
  return {static_cast<const T*>(sampling.logits) + row * sampling.row_stride,
          sampling.token_stride};
}

template <typename T>
float LogitAt(Run<const T> row, int64_t token) {
  return CleanLogit(Convert<float>(row[token]));
}

// Leaves the `k` best tokens in `ranks`, which has room for `capacity`.
template <typename T>
void CollectBest(Run<const T> row, int64_t vocabulary, int64_t k, Rank* ranks,
                 int64_t capacity) {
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
}

template <typename T>
int64_t Sample(const Sampling& sampling, int64_t output) {
  const Run<const T> row = RowOf<T>(sampling, sampling.RowOf(output));
  const Filter filter = sampling.FilterOf(sampling.RowOf(output));
  const int64_t vocabulary = sampling.vocabulary;
  const int64_t capacity = Min(2 * filter.k + 64, vocabulary);
  Rank* const ranks = ThreadScratch<Rank>(capacity);
  CollectBest(row, vocabulary, filter.k, ranks, capacity);
  Rank best_rank = 0;
  for (int64_t i = 0; i < filter.k; ++i) best_rank = Max(best_rank, ranks[i]);
  const float best = LogitOf(best_rank);

  // Tokens of no mass can never be drawn, and are most of a real vocabulary.
  int64_t size = 0;
  const auto keep_if = [&](int64_t count, auto wanted) {
    size = 0;
    for (int64_t i = 0; i < count; ++i) {
      if (wanted(ranks[i])) ranks[size++] = ranks[i];
    }
  };
  keep_if(filter.k,
          [&](Rank rank) { return filter.MassOf(LogitOf(rank), best) > 0; });

  if (filter.has_top_p()) {
    uint64_t total = 0;
    if (sampling.joint) {
      for (int64_t token = 0; token < vocabulary; ++token) {
        total += filter.MassOf(LogitAt(row, token), best);
      }
    } else {
      total = MassOf(ranks, size, filter, best);
    }
    const Rank bound =
        NucleusBound(ranks, size, filter, best, filter.Quota(total));
    keep_if(size, [&](Rank rank) { return rank >= bound; });
  }

  // With neither filter, they still stand in the order of their tokens.
  if (filter.k < vocabulary || filter.has_top_p()) SortByToken(ranks, size);
  uint64_t point = sampling.Draw(output, MassOf(ranks, size, filter, best));
  for (const Rank* rank = ranks;; ++rank) {
    const uint64_t mass = filter.MassOf(LogitOf(*rank), best);
    if (point < mass) return TokenOf(*rank);
    point -= mass;
  }
}

template <typename T>
void RequireNoNan(const Sampling& sampling) {
  for (int64_t output = 0; output < sampling.outputs; ++output) {
    const int64_t row = sampling.RowOf(output);
    for (int64_t token = 0; token < sampling.vocabulary; ++token) {
      Require(!std::isnan(Convert<float>(RowOf<T>(sampling, row)[token])),
              "`logits` must hold no NaN, got one at [", row, ", ", token, "]");
    }
  }
}

}  // namespace

void TopKTopPSamplingFromLogits(const Context& /*context*/,
                                const TopKTopPSamplingFromLogitsArgs& args) {
  const Sampling sampling(args);
  if (args.indices) {
    rules::RequireIndicesWithin("indices", *args.indices, 0, sampling.rows);
  }
  VisitType(FloatAndDoubleTypes{}, args.logits.dtype(), [&](auto type) {
    using T = decltype(type);
    if (sampling.check_nan) RequireNoNan<T>(sampling);
    ParallelForEach(sampling.outputs, sampling.vocabulary, [&](int64_t output) {
      sampling.Store(output, Sample<T>(sampling, output));
    });
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
