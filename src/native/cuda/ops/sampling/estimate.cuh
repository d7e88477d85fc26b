// From the survey's histograms to a band of logits within which a row's filters
// end. Counts bound the masses, since a bin's tokens lie between its edges.

#ifndef INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_ESTIMATE_CUH_
#define INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_ESTIMATE_CUH_

#include "native/cuda/ops/sampling/bins.cuh"
#include "native/cuda/ops/sampling/summary.cuh"
#include "native/cuda/ops/sampling/tokens.cuh"

namespace infini::ops::cuda {

// Logits from `low` to `high`.
struct Band {
  float low;
  float high;
};

// Bounds on a mass.
struct Estimate {
  __device__ Estimate operator+(Estimate other) const {
    return {least + other.least, most + other.most};
  }

  float least;
  float most;
};

// The least logit that may have any mass.
__device__ inline float FloorOf(const Filter& filter, float best) {
  const float octaves = Min(-log2f(filter.min_p), 32.0F) + 0.01F;
  return fmaxf(best - octaves / filter.sharpness, -FLT_MAX);
}

// How many of the row's tokens are in this thread's pair of bins.
__device__ inline Pack<unsigned, 2> CountsOf(const RowSummary& row,
                                             int top_bin) {
  const int own_bin = top_bin - 2 * static_cast<int>(threadIdx.x);
  const auto* const pairs = reinterpret_cast<const unsigned*>(row.counts) +
                            BinGrid::SlotOf(own_bin) / 2;
  const int* const top_bins = row.top_bins;
  Pack<unsigned, 2> sums{};
#pragma unroll 1
  for (int first = 0; first < row.slices; first += kCountedTogether) {
    const auto tops = LoadPack<kCountedTogether>(top_bins + first);
    unsigned own[kCountedTogether];
#pragma unroll
    for (int i = 0; i < kCountedTogether; ++i)
      own[i] = first + i < row.slices ? pairs[(first + i) * (kBins / 2)] : 0;
#pragma unroll
    for (int i = 0; i < kCountedTogether; ++i) {
      if (own_bin > tops[i]) continue;
      sums.items[0] += own[i] & 0xffff;
      sums.items[1] += own[i] >> 16;
    }
  }
  return sums;
}

// For top-k, the band starts at the best token. Its tokens may then have no
// mass.
__device__ inline Band FindBand(const RowSummary& row, const Tokens& tokens) {
  const Filter& filter = tokens.filter;
  const bool has_top_k = filter.k < tokens.logits.size();
  if (!NeedsBand(filter, tokens.logits.size())) return {kInfinity, -kInfinity};
  const float floor = has_top_k ? -FLT_MAX : FloorOf(filter, tokens.best);
  const BinGrid grid(filter, tokens.logits.size());
  if (!grid.Resolves(tokens.best)) return {floor, kInfinity};
  const int top_bin = grid.TopBin(tokens.best);
  const auto counts = CountsOf(row, top_bin);
  // Each end of the band is put an eighth of a bin further out, for rounding.
  const auto edge_of = [&](float place) { return grid.EdgeOf(place, top_bin); };
  if (has_top_k) {
    const int place = WalkPairs(counts[0], counts[1],
                                FixedQuota{static_cast<uint64_t>(filter.k)})
                          .place;
    return {InRange(place, kBins - 1) ? edge_of(place + 1.125F) : floor,
            kInfinity};
  }

  float masses[3];
#pragma unroll
  for (int i = 0; i < 3; ++i)
    masses[i] = filter.MassOf(edge_of(2 * threadIdx.x + i), tokens.best);
  const Estimate own[2] = {{counts[0] * masses[1], counts[0] * masses[0]},
                           {counts[1] * masses[2], counts[1] * masses[1]}};
  const auto [earlier, total] = ScanBlock(own[0] + own[1]);
  // The nucleus passes an edge if (1 - p) * above < p * below.
  const auto p = static_cast<float>(filter.p);
  const float slack = 0x1p-18F * total.most;
  constexpr int kMaybe = 1 << 16;
  unsigned passed = 0;  // Edges that it surely passes, and that it may.
  Estimate above = earlier;
#pragma unroll
  for (const Estimate& bin : own) {
    above = above + bin;
    passed += (1 - p) * above.most + slack < p * (total.least - above.least);
    passed += (1 - p) * above.least - slack < p * (total.most - above.most)
                  ? kMaybe
                  : 0;
  }
  passed = ReduceBlock(passed, WarpSum());
  return {fmaxf(edge_of(passed / kMaybe + 1.125F), floor),
          edge_of(passed % kMaybe - 0.125F)};
}

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_ESTIMATE_CUH_
