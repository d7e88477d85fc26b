// Threads share the rows. Bound by memory.

#include "infini/ops/operators/merge_attn_states.h"

#include "core/context.h"
#include "core/element_types.h"
#include "native/cpu/parallel.h"
#include "native/cpu/simd/chunks.h"
#include "ops/attention/state_merge.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

namespace {

template <typename T>
void MergeRow(const StateMerge& merge, StateMerge::Row row) {
  const StateMerge::Weights weights = merge.Weigh(row);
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

}  // namespace

void MergeAttnStates(const Context& /*context*/,
                     const MergeAttnStatesArgs& args) {
  const StateMerge merge(args);
  VisitType(FloatTypes{}, args.output.dtype(), [&](auto type) {
    ParallelForEach(merge.rows, 3 * merge.size, [&](int64_t index) {
      MergeRow<decltype(type)>(merge, merge.RowAt(index));
    });
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
