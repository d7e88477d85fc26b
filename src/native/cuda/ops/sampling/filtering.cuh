// From a row's survey to the tokens that its filters keep.

#ifndef INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_FILTERING_CUH_
#define INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_FILTERING_CUH_

#include "native/cuda/ops/sampling/band.cuh"
#include "native/cuda/ops/sampling/shortlist.cuh"
#include "native/cuda/ops/sampling/zoom.cuh"

namespace infini::ops::cuda {

// One of the row's parts makes one of two calls. For `from_candidates()`,
// `tokens` has all that the filters keep, and more. For `from_band(masses)`, it
// has just those that they keep of the band, and they keep all above it.
template <typename FromCandidates, typename FromBand>
__device__ void FindCandidates(const Row& row, const Part& part, Tokens& tokens,
                               FromCandidates from_candidates,
                               FromBand from_band) {
  if (row.plan.method == Method::kPeaks) {
    Shortlist(row.summary, tokens.filter.k, tokens);
  } else {
    if (!ListBand(row.summary, part, tokens)) return;
    PairMasses masses(row.summary);
    FetchBand(row.summary, tokens);
    if (tokens.filter.k == tokens.logits.size()) {
      if (tokens.size == INT_MAX) {
        const Zoomed zoomed = ZoomIn(row.summary, tokens);
        Confine(tokens, zoomed.band);
        tokens.size = zoomed.size;
        masses = PairMasses(row.summary);
      }
      if (CutBand(tokens, masses)) return from_band(masses);
      tokens.StartOver();
    }
  }
  from_candidates();
}

// The least rank that `from_band` keeps.
__device__ inline Rank BoundOfBand(const Tokens& tokens) {
  return tokens.filter.has_top_p() ? tokens.low : 0;
}

// Top-k, then top-p, which is measured against `row_mass` unless that is 0.
__device__ inline void ApplyFilters(Tokens& tokens, uint64_t row_mass = 0) {
  const Filter& filter = tokens.filter;
  if (filter.k < Min(tokens.size, tokens.logits.size()))
    Keep(tokens, {Goal::kCount, static_cast<uint64_t>(filter.k)});
  if (filter.has_top_p()) Keep(tokens, {Goal::kShare, row_mass});
}

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_FILTERING_CUH_
