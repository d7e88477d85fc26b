// A block for each draw. Where the shortlist does not serve, the k-th best of
// the threads' own best tokens bounds the k best from below, so a second pass
// can list the few tokens above it in shared memory, and all selection runs on
// that list. When there would be too many, it runs on the row. Bound by how
// fast one multiprocessor reads.

#include "native/cuda/ops/sampling/draw.h"

#include "native/cuda/ops/sampling/shortlist.cuh"
#include "native/cuda/ops/sampling/tokens.cuh"

namespace infini::ops::cuda {

namespace {

// Lists the tokens that reach the `wanted`-th best peak, if they fit.
template <typename T>
__device__ void ListAtLeast(int64_t wanted, const float* peaks, int count,
                            Tokens<T>& tokens) {
  const Rank bound = SelectBound<false>(64, wanted, [&](auto visit) {
    for (int i = threadIdx.x; i < count; i += kSelectThreads)
      visit(RankOf(CleanLogit(peaks[i]), i), One());
  });
  tokens.RaiseBound(bound >> 32 << 32);
  tokens.TryToList();
}

// The general draw. `row_mass` is 0 unless top-p is measured against the whole
// row.
template <typename T>
__device__ int DrawToken(const Sampling& sampling, int64_t output,
                         const Filter& filter, float best, uint64_t row_mass,
                         const float* peaks, int peak_count,
                         Tokens<T>& tokens) {
  const auto mass_of = [&](Rank rank) {
    return filter.MassOf(LogitOf(rank), best);
  };
  if (filter.k <= Min(peak_count, kListCapacity)) {
    ListAtLeast(filter.k, peaks, peak_count, tokens);
  } else if (row_mass > 0) {
    // A guess at the nucleus, for as many as the list is likely to hold.
    ListAtLeast(Min(peak_count * 7 / 8, kListCapacity / 2), peaks, peak_count,
                tokens);
    if (tokens.Mass(filter, best) < filter.Quota(row_mass)) tokens.StartOver();
  }
  tokens.KeepTopK(filter.k);
  tokens.template KeepTopP<false>(filter, best, row_mass);

  // The draw is one more selection, with keys that descend as tokens ascend.
  const int last = tokens.vocabulary - 1;
  const uint64_t point = sampling.Draw(output, tokens.Mass(filter, best));
  return last - SelectBound<true>(32 - __clz(last), point + 1, [&](auto visit) {
           tokens.ForEach([&](Rank rank) {
             visit(last - TokenOf(rank), [&] { return mass_of(rank); });
           });
         });
}

template <typename T>
__global__ void __launch_bounds__(kSelectThreads)
    DrawKernel(const INFINI_OPS_GRID_CONSTANT Sampling sampling,
               const Peaks peaks) {
  __shared__ union {
    Shortlist list;
    Rank ranks[kListCapacity];
  } shared;
  AwaitEarlierKernels();
  const int64_t output = blockIdx.x;
  const int64_t row = sampling.RowOf(output);
  const auto store = [&](int token) {
    if (threadIdx.x == 0) sampling.Store(output, token);
  };
  if (!InRange(row, sampling.rows)) return store(-1);
  const Filter filter = sampling.FilterOf(row);
  const float* const row_peaks = peaks.values + output * peaks.count;
  if (!FindBound(row_peaks, peaks.count,
                 Min<int64_t>(filter.k, kLongestShortlist), shared.list))
    return store(-1);

  const float best = shared.list.best;
  if (sampling.Refuses(best)) return store(-1);
  Tokens<T> tokens(sampling, row, shared.ranks);
  uint64_t row_mass = 0;
  if (filter.has_top_p() && (sampling.joint || filter.k == tokens.vocabulary)) {
    tokens.ForEachLogit([&](float logit, int) {
      row_mass += filter.MassOf(CleanLogit(logit), best);
    });
    row_mass = ReduceTeam(row_mass, Plus());
  }
  const bool may_be_short = filter.k <= kLongestShortlist || row_mass > 0;
  if (may_be_short &&
      ListTokens(sampling, tokens.row, row_peaks, peaks.count, shared.list) &&
      DrawFromList(sampling, output, filter, row_mass, shared.list)) {
    return;
  }
  __syncthreads();
  store(DrawToken(sampling, output, filter, best, row_mass, row_peaks,
                  peaks.count, tokens));
}

}  // namespace

void DrawTokens(const Context& context, Scratch& scratch,
                const Sampling& sampling, DataType dtype) {
  Peaks peaks{nullptr,
              static_cast<int>(CeilDiv(sampling.vocabulary, kStretch))};
  peaks.values = scratch.Take<float>(sampling.outputs * peaks.count);
  VisitType(FloatAndDoubleTypes{}, dtype, [&](auto type) {
    using T = decltype(type);
    const int64_t warps =
        sampling.outputs * CeilDiv(peaks.count, kWarpStretches);
    Launch<PeaksKernel<T>>(context, TeamsFor(warps, kWarpSize), sampling,
                           peaks);
    Launch<DrawKernel<T>>(context, {sampling.outputs, kSelectThreads}, sampling,
                          peaks);
  });
}

}  // namespace infini::ops::cuda
