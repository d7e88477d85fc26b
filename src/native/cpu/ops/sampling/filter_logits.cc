#include "infini/ops/operators/filter_logits.h"

#include "core/context.h"
#include "native/cpu/ops/sampling/selection.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

void FilterLogits(const Context& /*context*/, const FilterLogitsArgs& args) {
  const FilteredRows rows(args.logits, args.temperature, args.top_k, args.top_p,
                          args.min_p);
  VisitType(FloatAndDoubleTypes{}, args.logits.dtype(), [&](auto type) {
    ParallelForEach(rows.rows, rows.vocabulary, [&](int64_t row) {
      const auto logits = RowOf<decltype(type)>(rows, row);
      const Filter filter = rows.FilterOf(row);
      const Selection kept = Select(logits, rows.vocabulary, filter);
      const Run<float> out{args.out.data<float>() + row * args.out.stride(0),
                           args.out.stride(1)};
      for (int64_t token = 0; token < rows.vocabulary; ++token) {
        out[token] = kept.ResultOf(
            filter, RankOf(LogitAt(logits, token), token), args.return_probs);
      }
    });
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
