// Threads share the rows. One pass collects a row's best tokens, and a second
// adds up its softmax's denominator. Bound by `Exp`.

#include "core/context.h"
#include "native/cpu/ops/sampling/selection.h"
#include "native/cpu/simd/math.h"
#include "ops/sampling/logprobs.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

namespace {

// Sums go on in float64, or a long row would lose its small terms.
template <typename T>
Normalizer NormalizerOf(Run<const T> row, int64_t vocabulary, float best) {
  double total = 0;
  int64_t token = 0;
  if constexpr (kIsOneOf<T, FloatTypes>) {
    constexpr int kStretch = 16 * kLanes;
    const bool is_plain = AreDense(row) && Max(best, -best) < kInfinity;
    for (; is_plain && token + kStretch <= vocabulary; token += kStretch) {
      Vec sums{};
      for (int i = 0; i < kStretch; i += kLanes) {
        const Vec below = Load(row.data + token + i) - best;
        sums += Exp(Larger(below, Splat(-kInfinity)));  // NaN too.
      }
      total += SumOf(sums);
    }
  }
  for (; token < vocabulary; ++token)
    total += expf(Normalizer::Below(best, LogitAt(row, token)));
  return {best, static_cast<float>(log(total))};
}

template <typename T>
void FindLogprobs(const Logprobs& call, int64_t row) {
  const Run<const T> logits = RowOf<T>(call, row);
  const int count = Max(call.count, 1);
  Rank* const ranks = CollectBest(logits, call.vocabulary, count);
  SortBestFirst(ranks, count);
  const Normalizer normalizer =
      NormalizerOf(logits, call.vocabulary, LogitOf(ranks[0]));
  const int64_t token = call.tokens[row];
  call.Store(row, 0, token,
             normalizer.LogprobOf(InRange(token, call.vocabulary)
                                      ? LogitAt(logits, token)
                                      : -kInfinity));
  for (int i = 0; i < call.count; ++i) {
    call.Store(row, 1 + i, TokenOf(ranks[i]),
               normalizer.LogprobOf(LogitOf(ranks[i])));
  }
}

}  // namespace

void TokenLogprobs(const Context& /*context*/, const TokenLogprobsArgs& args) {
  const Logprobs call(args);
  VisitType(FloatAndDoubleTypes{}, args.logits.dtype(), [&](auto type) {
    ParallelForEach(call.rows, call.vocabulary, [&](int64_t row) {
      FindLogprobs<decltype(type)>(call, row);
    });
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
