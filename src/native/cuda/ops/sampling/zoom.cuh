// For a row so nearly level that top-p's band overflows its list, as a model
// with dummy weights gives. The last part alone narrows the band with a finer
// histogram, and lists it again. Bound by its three passes over the row.

#ifndef INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_ZOOM_CUH_
#define INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_ZOOM_CUH_

#include "native/cuda/ops/sampling/band.cuh"

namespace infini::ops::cuda {

// Calls `visit(logit)` on this thread's share.
template <typename Visit>
__device__ void ForEachInBand(const RowSummary& row, const FloatRun& logits,
                              Band band, Visit visit) {
#pragma unroll 1
  for (int stretch = Warp(); stretch < row.stretch_count;
       stretch += kRowWarps) {
    Quad quads[kSteps];
    logits.FetchStretch(quads, stretch);
    logits.PrefetchStretch(stretch + kRowWarps);
    ForEachOf(quads, [&](float logit, int, int) {
      if (logit >= band.low && logit <= band.high) visit(logit);
    });
  }
}

// From the least to the largest of the logits in `band`.
__device__ inline Band Tighten(const RowSummary& row, const FloatRun& logits,
                               Band band) {
  Band seen{kInfinity, -kInfinity};
  ForEachInBand(row, logits, band, [&](float logit) {
    seen = {fminf(seen.low, logit), fmaxf(seen.high, logit)};
  });
  return {-ValueOf(ReduceBlock(KeyOf(-seen.low), WarpLargest())),
          ValueOf(ReduceBlock(KeyOf(seen.high), WarpLargest()))};
}

struct Zoomed {
  Band band;
  int size;  // Of the shared list, if it fits.
};

// Also rewrites the row's masses for the band that it gives.
__device__ inline __noinline__ Zoomed ZoomIn(const RowSummary& row,
                                             const Tokens tokens) {
  const Zoomed same{{LogitOf(tokens.low), LogitOf(tokens.high)}, INT_MAX};
  const StretchMasses total = PairMasses(row).Total();
  const uint64_t quota = tokens.filter.Quota(total.all);
  const Band band = Tighten(row, tokens.logits, same.band);
  if (quota <= total.above_band || !(band.high > band.low)) return same;

  const EvenBins bins(band.high, band.high - band.low);
  const Filter filter = tokens.filter;
  Tallies& tallies = Tallies::Cleared();
  __syncthreads();
  ForEachInBand(row, tokens.logits, band, [&](float logit) {
    tallies.Add(bins.PlaceOf(logit), filter.MassOf(logit, tokens.best));
  });
  __syncthreads();
  const Crossing crossing = WalkPairs(tallies.Own(0), tallies.Own(1),
                                      FixedQuota{quota - total.above_band});
  if (!crossing.exists()) return same;
  const Band narrow{fmaxf(bins.Below(crossing.place), band.low),
                    fminf(bins.Above(crossing.place), band.high)};
  const int size = ListPart(row, {1, 0}, tokens, narrow);
  return {narrow, size <= kListCapacity ? size : INT_MAX};
}

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_ZOOM_CUH_
