// Threads share the rows. Bound by memory.

#include "infini/ops/operators/merge_attn_states.h"

#include "core/context.h"
#include "core/element_types.h"
#include "native/cpu/parallel.h"
#include "native/cpu/simd/chunks.h"
#include "ops/attention/state_merge.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

namespace {

constexpr int kGroupRows = 16;

template <typename T>
void MergeRow(const StateMerge& merge, StateMerge::Row row,
              StateMerge::Weights weights) {
  const Run<const T> prefix{row.In<T>(merge.prefix.output), 1};
  const Run<const T> suffix{row.In<T>(merge.suffix.output), 1};
  const Run<T> out{row.In<T>(merge.merged.output), 1};
  ForEachChunk(merge.size, true, [=](auto chunk) {
    const auto share = [=](Run<const T> side, float weight) {
      return weight == 0 ? Vec{} : Load(side, chunk) * weight;
    };
    Store(share(prefix, weights.prefix) + share(suffix, weights.suffix), out,
          chunk);
  });
  if (merge.merged.lse.data != nullptr)
    *row.In<float>(merge.merged.lse) = weights.lse;
}

// All the weights come first, so that no row waits for its own.
template <typename T>
void MergeGroup(const StateMerge& merge, int64_t first) {
  const int64_t count = Min<int64_t>(kGroupRows, merge.rows - first);
  StateMerge::Row rows[kGroupRows];
  StateMerge::Weights weights[kGroupRows];
  for (int i = 0; i < count; ++i) {
    rows[i] = merge.RowAt(first + i);
    weights[i] = merge.Weigh(rows[i]);
  }
  for (int i = 0; i < count; ++i) MergeRow<T>(merge, rows[i], weights[i]);
}

}  // namespace

void MergeAttnStates(const Context& /*context*/,
                     const MergeAttnStatesArgs& args) {
  const StateMerge merge(args);
  VisitType(FloatTypes{}, args.output.dtype(), [&](auto type) {
    ParallelForEach(CeilDiv(merge.rows, kGroupRows),
                    3 * merge.size * kGroupRows, [&](int64_t group) {
                      MergeGroup<decltype(type)>(merge, group * kGroupRows);
                    });
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
