// The usual draw, in which the filters keep few tokens. The k-th best of some
// peaks bounds the k best tokens from below, so only the stretches that reach
// it are read again. Their few tokens are ranked by comparing all pairs. Bound
// by the latency of its barriers.

#ifndef INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_SHORTLIST_CUH_
#define INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_SHORTLIST_CUH_

#include "native/cuda/ops/sampling/peaks.cuh"
#include "native/cuda/ops/sampling/radix_select.cuh"

namespace infini::ops::cuda {

inline constexpr int kTeamPeaks =
    4;  // Threads that find one of the peaks that are compared.
inline constexpr int kComparedPeaks = kSelectThreads / kTeamPeaks;
// Beyond this, the bound would let through more tokens than there are threads.
inline constexpr int kLongestShortlist = kComparedPeaks * 3 / 4;

struct Shortlist {
  alignas(16) float peaks[kComparedPeaks];
  float best;
  float bound;
  int stretch_count;
  int token_count;
  uint64_t top_k_mass;
  int stretches[kSelectThreads];
  Rank ranks[kSelectThreads];
  uint64_t masses[kSelectThreads];
};

// Sets `best`, and a `bound` that at least `wanted` tokens reach. Returns false
// on a NaN.
__device__ inline bool FindBound(const float* peaks, int count, int wanted,
                                 Shortlist& list) {
  const int team = threadIdx.x / kTeamPeaks;
  const int member = threadIdx.x % kTeamPeaks;
  float own = -kInfinity;
  bool has_nan = false;
#pragma unroll 2
  for (int i = team + member * kComparedPeaks; i < count; i += kSelectThreads) {
    has_nan |= peaks[i] != peaks[i];
    own = fmaxf(own, peaks[i]);
  }
  own = ReduceLanes(own, kTeamPeaks, Larger());
  if (member == 0) list.peaks[team] = own;
  if (threadIdx.x == 0) list.stretch_count = list.token_count = 0;
  if (__syncthreads_or(has_nan)) return false;

  int above = 0;
#pragma unroll
  for (int step = 0; step < kComparedPeaks / 4 / kTeamPeaks; ++step) {
    const int first = (step * kTeamPeaks + member) * 4;
    const Pack<float, 4> others = LoadPack<4>(list.peaks + first);
#pragma unroll
    for (int i = 0; i < 4; ++i)
      above += others[i] > own || (others[i] == own && first + i < team);
  }
  above = ReduceLanes(above, kTeamPeaks, Plus());
  if (member == 0 && above == 0) list.best = own;
  if (member == 0 && above == wanted - 1) list.bound = own;
  __syncthreads();
  return true;
}

// Lists the tokens that reach the bound. Returns false if they are too many.
template <typename T>
__device__ bool ListTokens(const Sampling& sampling, const T* row,
                           const float* peaks, int count, Shortlist& list) {
  for (int i = threadIdx.x; i < count; i += kSelectThreads) {
    if (peaks[i] < list.bound) continue;
    const int place = atomicAdd(&list.stretch_count, 1);
    if (place < kSelectThreads) list.stretches[place] = i;
  }
  __syncthreads();
  if (list.stretch_count > kSelectThreads) return false;

  constexpr int kAtOnce = 8;
  constexpr int kStep = kSelectThreads / kStretch;
  for (int first = threadIdx.x / kStretch; first < list.stretch_count;
       first += kAtOnce * kStep) {
    int tokens[kAtOnce];
    T logits[kAtOnce];
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i) {
      const int place = first + i * kStep;
      tokens[i] =
          place < list.stretch_count
              ? list.stretches[place] * kStretch + threadIdx.x % kStretch
              : INT_MAX;
      if (tokens[i] < sampling.vocabulary)
        logits[i] = row[tokens[i] * sampling.token_stride];
    }
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i) {
      if (tokens[i] >= sampling.vocabulary) continue;
      const float logit = CleanLogit(static_cast<float>(Widen(logits[i])));
      if (logit < list.bound) continue;
      const int place = atomicAdd(&list.token_count, 1);
      if (place < kSelectThreads) list.ranks[place] = RankOf(logit, tokens[i]);
    }
  }
  __syncthreads();
  return list.token_count <= kSelectThreads;
}

// Draws from the list, a thread for each token. `row_mass` is 0 where top-p is
// measured against the top k. Returns false if the nucleus is longer than the
// list.
__device__ inline bool DrawFromList(const Sampling& sampling, int64_t output,
                                    const Filter& filter, uint64_t row_mass,
                                    Shortlist& list) {
  const int count = list.token_count;
  const int seen = threadIdx.x < count ? count : 0;
  const Rank own = seen > 0 ? list.ranks[threadIdx.x] : 0;
  const uint64_t mass = seen > 0 ? filter.MassOf(LogitOf(own), list.best) : 0;
  list.masses[threadIdx.x] = mass;
  __syncthreads();

  int above = 0;
  uint64_t mass_above = 0;
#pragma unroll 8
  for (int i = 0; i < seen; ++i) {
    above += list.ranks[i] > own;
    mass_above += list.ranks[i] > own ? list.masses[i] : 0;
  }
  if (seen > 0 && above == Min<int64_t>(filter.k, count) - 1)
    list.top_k_mass = mass_above + mass;
  __syncthreads();

  const uint64_t quota =
      filter.has_top_p()
          ? filter.Quota(row_mass > 0 ? row_mass : list.top_k_mass)
          : UINT64_MAX;
  if (count < filter.k && (row_mass == 0 || list.top_k_mass < quota))
    return false;
  const uint64_t kept = above < filter.k && mass_above < quota ? mass : 0;
  list.masses[threadIdx.x] = kept;
  __syncthreads();
  if (kept == 0) return true;

  uint64_t earlier = 0;
  uint64_t total = 0;
#pragma unroll 8
  for (int i = 0; i < seen; ++i) {
    total += list.masses[i];
    earlier += TokenOf(list.ranks[i]) < TokenOf(own) ? list.masses[i] : 0;
  }
  if (sampling.Draw(output, total) - earlier < kept)
    sampling.Store(output, TokenOf(own));
  return true;
}

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_SHORTLIST_CUH_
