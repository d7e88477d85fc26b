// Threads share the rows. Once a row's bound is known, a vector of logits that
// are all below it is dropped at once.

#include "infini/ops/operators/filter_logits.h"
#include "core/context.h"
#include "native/cpu/ops/sampling/stretches.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

namespace {

template <typename T>
void FilterRow(Run<const T> logits, int64_t vocabulary, const Filter& filter,
               bool gives_probabilities, Run<float> out) {
  const Kept kept = filter.KeepsAll(vocabulary)
                        ? Kept(Stretches<T>(logits, vocabulary, filter))
                        : Kept(Select(logits, vocabulary, filter));
  const auto write = [&](int64_t begin, int64_t end) {
    for (int64_t token = begin; token < end; ++token) {
      out[token] = kept.ResultOf(filter, RankOf(LogitAt(logits, token), token),
                                 gives_probabilities);
    }
  };
  int64_t token = 0;
  if constexpr (kIsOneOf<T, FloatTypes>) {
    const float lowest = kept.bound == 0 ? -kInfinity : LogitOf(kept.bound);
    const Vec dropped = Splat(gives_probabilities ? 0 : -kInfinity);
    for (; AreDense(logits, out) && token + kLanes <= vocabulary;
         token += kLanes) {
      if (Any(Load(logits.data + token) >= lowest)) {
        write(token, token + kLanes);
      } else {
        Store(dropped, out.data + token);
      }
    }
  }
  write(token, vocabulary);
}

}  // namespace

void FilterLogits(const Context& /*context*/, const FilterLogitsArgs& args) {
  const FilteredRows rows(args.logits, args.temperature, args.top_k, args.top_p,
                          args.min_p);
  VisitType(FloatAndDoubleTypes{}, args.logits.dtype(), [&](auto type) {
    ParallelForEach(rows.rows, rows.vocabulary, [&](int64_t row) {
      FilterRow(RowOf<decltype(type)>(rows, row), rows.vocabulary,
                rows.FilterOf(row), args.return_probs,
                {args.out.data<float>() + row * args.out.stride(0),
                 args.out.stride(1)});
    });
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
