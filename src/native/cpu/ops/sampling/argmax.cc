// Threads share the rows. A float row is compared a vector at a time with the
// best so far, which it seldom beats. Bound by memory.

#include "infini/ops/operators/argmax.h"
#include "core/context.h"
#include "core/element_types.h"
#include "native/cpu/simd/chunks.h"
#include "ops/sampling/maximum.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

namespace {

template <typename T>
void Search(Run<T> run, int64_t length, int64_t first_index,
            Candidate<ComputeType<T>>& best) {
  const auto consider = [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const Candidate<ComputeType<T>> next{Convert<ComputeType<T>>(run[i]),
                                           first_index + i};
      if (next.Beats(best)) best = next;
    }
  };
  int64_t i = 0;
  if constexpr (kIsOneOf<T, FloatTypes>) {
    for (; AreDense(run) && i + kLanes <= length; i += kLanes) {
      if (Any(~(Load(run.data + i) <= best.value))) consider(i, i + kLanes);
    }
  }
  consider(i, length);
}

template <typename T>
int64_t SearchRow(T* row, const LoopNest<1>& elements) {
  Candidate<ComputeType<T>> best{Convert<ComputeType<T>>(*row), 0};
  for (int64_t i = 0; i < elements.count; i += elements.sizes[0]) {
    Search(Run<T>{row + elements.At(i)[0], elements.strides[0][0]},
           elements.sizes[0], i, best);
  }
  return best.index;
}

}  // namespace

void Argmax(const Context& /*context*/, const ArgmaxArgs& args) {
  const MaximumSearch search = Lower(args);
  VisitType(ArithmeticTypes{}, args.input.dtype(), [&](auto type) {
    ParallelForEach(search.rows.count, search.elements.count, [&](int64_t row) {
      const Offsets<2> offsets = search.rows.At(row);
      args.out.data<int64_t>()[offsets[MaximumSearch::kOut]] = SearchRow(
          args.input.data<decltype(type)>() + offsets[MaximumSearch::kInput],
          search.elements);
    });
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
