// After the survey, one kernel finds what each row keeps, as the draw's does,
// and another streams the rows again. Bound by memory.

#include "infini/ops/operators/filter_logits.h"

#include "native/cuda/ops/sampling/filtering.cuh"
#include "native/cuda/ops/sampling/parameters.cuh"

namespace infini::ops::cuda {

namespace {

struct Verdict {
  Filter filter;
  Kept kept;
};

__global__ void __launch_bounds__(kRowThreads, 1)
    KeepKernel(const INFINI_OPS_GRID_CONSTANT Survey survey, int parts,
               Verdict* verdicts) {
  const Part part = Part::Own(parts);
  const Row& row =
      Row::Open(survey, part.output, [] { AwaitEarlierKernels(); });
  const Filter& filter = row.plan.filter;
  const auto store = [&](Rank bound, uint64_t mass) {
    if (threadIdx.x == 0)
      verdicts[part.output] = {filter, {row.best, bound, mass}};
  };
  const bool is_empty = row.best == -kInfinity;
  if (part.index > 0 && (is_empty || row.plan.method != Method::kBins)) return;
  if (is_empty) return store(0, 0);
  if (row.plan.method == Method::kSums)
    return store(0, row.summary.TotalMass(filter, row.best));
  Tokens tokens{row.plan.logits, filter, row.best};
  FindCandidates(
      row, part, tokens,
      [&] {
        ApplyFilters(tokens);
        store(tokens.low, TotalMass(tokens));
      },
      [&](const PairMasses& masses) {
        store(BoundOfBand(tokens),
              masses.Total().above_band + TotalMass(tokens));
      });
}

// The last slices come first, since the survey left them in the cache.
__global__ void __launch_bounds__(kSliceThreads, kResidentSlices)
    WriteKernel(const INFINI_OPS_GRID_CONSTANT LogitRows rows,
                const SliceGrid grid, const Verdict* verdicts,
                bool gives_probabilities, const FloatOutput out) {
  const Slice slice = grid.At(gridDim.x - 1 - blockIdx.x);
  AwaitEarlierKernels();
  Quad quads[kSteps];
  FloatRun(rows, slice.row).FetchStretch(quads, slice.stretch());
  const auto [filter, kept] = verdicts[slice.row];
  const float lowest = LogitOf(kept.bound);
  const float dropped = gives_probabilities ? 0 : -kInfinity;
#pragma unroll
  for (int step = 0; step < kSteps; ++step) {
    Quad& quad = quads[step];
    if (LargestOf(quad) < lowest) {
      quad = {dropped, dropped, dropped, dropped};
      continue;
    }
    const int first =
        slice.stretch() * kStretch + step * kWarpStep + Lane() * kQuad;
#pragma unroll
    for (int i = 0; i < kQuad; ++i) {
      quad.Set(i, kept.ResultOf(filter, RankOf(CleanLogit(quad[i]), first + i),
                                gives_probabilities));
    }
  }
  out.StoreStretch(quads, slice.row, slice.stretch());
}

}  // namespace

void FilterLogits(const Context& context, const FilterLogitsArgs& args) {
  Scratch scratch(context);
  FilteredRows rows(args.logits, args.temperature, args.top_k, args.top_p,
                    args.min_p);
  BringFiltersToDevice(context, scratch, args, rows);
  BringToDevice(context, scratch, args.min_p, rows.min_p);
  auto* const verdicts = scratch.Take<Verdict>(rows.rows);
  SurveyCall call{rows, rows.rows};
  const Survey& survey = call.for_filters =
      NewSurvey(scratch, rows.rows, rows.vocabulary);
  RunSurvey(context, call);
  const int parts = PartsFor(context, survey, rows.rows);
  Launch<KeepKernel>(context, {rows.rows * parts, kRowThreads}, survey, parts,
                     verdicts);
  const SliceGrid grid(rows.vocabulary);
  Launch<WriteKernel>(context, grid.For(rows.rows), rows, grid, verdicts,
                      args.return_probs, FloatOutput(args.out));
}

}  // namespace infini::ops::cuda
