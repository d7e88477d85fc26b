// Threads share the rows. A filtered draw walks the tokens that `Select` keeps.

#ifndef INFINI_OPS_NATIVE_CPU_OPS_SAMPLING_DRAW_H_
#define INFINI_OPS_NATIVE_CPU_OPS_SAMPLING_DRAW_H_

#include "native/cpu/ops/sampling/selection.h"
#include "native/cpu/ops/sampling/stretches.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

// Both give -1 for a row of only -inf.

template <typename T>
int64_t DrawUnfiltered(Run<const T> row, int64_t vocabulary,
                       const Filter& filter, uint64_t bits) {
  const Stretches<T> all(row, vocabulary, filter);
  return all.best == -kInfinity ? -1 : all.TokenAt(PointWithin(all.mass, bits));
}

template <typename T>
int64_t DrawFiltered(Run<const T> row, int64_t vocabulary, const Filter& filter,
                     bool joint, uint64_t bits) {
  Selection kept = Select(row, vocabulary, filter, joint);
  if (kept.best == -kInfinity) return -1;
  // A whole row is in that order already.
  if (filter.k < vocabulary) kept.SortByToken();
  return kept.TokenAt(PointWithin(kept.mass, bits));
}

template <typename T>
void DrawTokens(const Sampling& sampling) {
  const int64_t vocabulary = sampling.vocabulary;
  ParallelForEach(sampling.outputs, vocabulary, [&](int64_t output) {
    const Run<const T> row = RowOf<T>(sampling, sampling.RowOf(output));
    const Filter filter = sampling.FilterOf(sampling.RowOf(output));
    const uint64_t bits = sampling.BitsOf(output);
    const int64_t token =
        filter.KeepsAll(vocabulary)
            ? DrawUnfiltered(row, vocabulary, filter, bits)
            : DrawFiltered(row, vocabulary, filter, sampling.joint, bits);
    sampling.Store(output,
                   token >= 0 ? token : sampling.FromEmptyRow(filter, bits));
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_SAMPLING_DRAW_H_
