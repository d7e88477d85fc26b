// A block for each row, which it reads once for each digit of a selection.
// Bound by how fast one multiprocessor reads.

#include "infini/ops/operators/filter_logits.h"
#include "native/cuda/ops/sampling/parameters.cuh"
#include "native/cuda/ops/sampling/tokens.cuh"
#include "native/shared/strided.h"

namespace infini::ops::cuda {

namespace {

template <typename T>
__global__ void __launch_bounds__(kSelectThreads)
    FilterKernel(const INFINI_OPS_GRID_CONSTANT FilteredRows rows,
                 bool gives_probabilities, const shared::Typed<float, 2> out) {
  AwaitEarlierKernels();
  const int64_t row = blockIdx.x;
  const Filter filter = rows.FilterOf(row);
  Tokens<T> tokens(rows, row, nullptr);
  const float best = tokens.FindBest();
  tokens.KeepTopK(filter.k);
  tokens.template KeepTopP<true>(filter, best);
  const uint64_t mass = tokens.Mass(filter, best);
  const Kept kept{best, tokens.bound, mass};
  tokens.ForEachLogit([&](float logit, int token) {
    out.Store(kept.ResultOf(filter, RankOf(CleanLogit(logit), token),
                            gives_probabilities),
              row, token);
  });
}

}  // namespace

void FilterLogits(const Context& context, const FilterLogitsArgs& args) {
  Scratch scratch(context);
  FilteredRows rows(args.logits, args.temperature, args.top_k, args.top_p,
                    args.min_p);
  BringFiltersToDevice(context, scratch, args, rows);
  BringToDevice(context, scratch, args.min_p, rows.min_p);
  VisitType(FloatAndDoubleTypes{}, args.logits.dtype(), [&](auto type) {
    Launch<FilterKernel<decltype(type)>>(context, {rows.rows, kSelectThreads},
                                         rows, args.return_probs, args.out);
  });
}

}  // namespace infini::ops::cuda
