// `Method::kPeaks`. The k-th best of the groups' peaks bounds the k best tokens
// from below, so only the groups that reach it are read again. One block does
// it all. Bound by the latency of its loads and barriers.

#ifndef INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_SHORTLIST_CUH_
#define INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_SHORTLIST_CUH_

#include "native/cuda/ops/sampling/bins.cuh"
#include "native/cuda/ops/sampling/select.cuh"
#include "native/cuda/ops/sampling/summary.cuh"

namespace infini::ops::cuda {

inline constexpr int kMostGroups = sizeof(Tallies) / sizeof(uint16_t);

// Beyond this, the teams' bound may let through more than `Finalists` holds.
inline constexpr int kMostForTeams = 56;

// The logits from one up, and of those that equal it, up to an index.
struct Threshold {
  __device__ bool Admits(float value, uint32_t index) const {
    return (value > logit) | ((value == logit) & (index <= last));
  }

  float logit;
  uint32_t last = UINT32_MAX;
};

// Of two quads of peaks, the second of which lies further on.
struct PeakBatch {
  static constexpr int kStep = kRowThreads * kQuad;

  __device__ int GroupAt(int i, int j) const { return first + i * kStep + j; }

  int first;
  Quad quads[2];
};

// Calls `visit(batch)` on this thread's share of the peaks.
template <typename Visit>
__device__ void ForEachBatch(const RowSummary& row, Visit visit) {
  const int count = row.stretch_count * (kStretch / kGroup);
#pragma unroll 1
  for (int first = threadIdx.x * kQuad; first < count;
       first += 2 * PeakBatch::kStep) {
    PeakBatch batch{first,
                    {LoadPack<kQuad>(row.peaks + first), QuadOf(-kInfinity)}};
    if (batch.GroupAt(1, 0) < count)
      batch.quads[1] = LoadPack<kQuad>(row.peaks + batch.GroupAt(1, 0));
    visit(batch);
  }
}

// Calls `visit(peak, group, place in its quad)`.
template <typename Visit>
__device__ void ForEachPeak(const RowSummary& row, Visit visit) {
  ForEachBatch(row, [&](const PeakBatch& batch) {
    ForEachOf(batch.quads, [&](float peak, int i, int j) {
      visit(peak, batch.GroupAt(i, j), j);
    });
  });
}

// The first token with the best logit.
__device__ inline int FindFirstBest(const RowSummary& row,
                                    const Tokens& tokens) {
  unsigned first = 0;  // Its complement, so that the first is the largest.
  ForEachPeak(row, [&](float peak, unsigned group, int /*place*/) {
    if (peak == tokens.best) first = Max(first, ~group);
  });
  const int token =
      Min<int>(~ReduceBlock(first, WarpLargest()) * kGroup + Lane(),
               tokens.logits.size() - 1);
  return ~LargestOfWarp<unsigned>(tokens.logits[token] == tokens.best ? ~token
                                                                      : 0);
}

// `BoundByTeams` and `BoundByBins` both give a logit that `wanted` peaks reach.

// Deals the groups out to the teams, and compares all pairs of the teams' best.
__device__ inline float BoundByTeams(const RowSummary& row, int wanted) {
  constexpr int kTeams = Finalists::kCapacity;
  __shared__ alignas(16) unsigned keys[kTeams];
  __shared__ unsigned chosen;
  if (threadIdx.x < kTeams) keys[threadIdx.x] = 0;
  Quad own = QuadOf(-kInfinity);
  ForEachPeak(row, [&](float peak, int /*group*/, int place) {
    own.Set(place, fmaxf(own[place], peak));
  });
  __syncthreads();
#pragma unroll
  for (int i = 0; i < kQuad; ++i) {
    // The team in the low bits makes each key unique.
    const unsigned team = threadIdx.x % (kTeams / kQuad) + i * (kTeams / kQuad);
    atomicMax(&keys[team], KeyOf(own[i]) / kTeams * kTeams + team);
  }
  __syncthreads();
  const unsigned key = keys[Finalists::Place()];
  int above = 0;
#pragma unroll
  for (int first = 0; first < kTeams; first += kQuad * Finalists::kTeam) {
    const auto others =
        LoadPack<kQuad>(keys + first + threadIdx.x % Finalists::kTeam * kQuad);
#pragma unroll
    for (int i = 0; i < kQuad; ++i) above += others[i] > key;
  }
  above = ReduceLanes(above, Finalists::kTeam, Plus());
  if (Finalists::LeadsTeam() && above == wanted - 1) chosen = key;
  __syncthreads();
  return ValueOf(chosen / kTeams * kTeams);
}

// With a histogram whose bins span the peaks.
__device__ inline float BoundByBins(const RowSummary& row, float best,
                                    int64_t wanted) {
  constexpr float kWidestSpan = 64;
  Tallies& tallies = Tallies::Cleared();
  float span = 0;
  ForEachPeak(row, [&](float peak, int /*group*/, int /*place*/) {
    if (peak != -kInfinity) span = fmaxf(span, best - peak);
  });
  span = Min(ReduceBlock(span, WarpLargest()), kWidestSpan);
  const EvenBins bins(best, span);
  ForEachPeak(row, [&](float peak, int /*group*/, int /*place*/) {
    tallies.Count(bins.PlaceOf(peak));
  });
  __syncthreads();
  const int bin = WalkPairs<unsigned>(tallies.Own(0), tallies.Own(1),
                                      FixedQuota{static_cast<uint64_t>(wanted)})
                      .place;
  return InRange(bin, kBins - 1) ? bins.Below(bin) : -kInfinity;
}

// Takes a place in a list for each bit of `hits`, which has `kQuad` for each
// quad. Calls `keep(place, i, j)` on those that fit.
template <typename Keep>
__device__ void ForEachHit(unsigned hits, int& count, int capacity, Keep keep) {
  if (hits == 0) return;
#pragma unroll 1
  for (int place = atomicAdd(&count, __popc(hits));
       hits != 0 && place < capacity; hits &= hits - 1) {
    const unsigned bit = __ffs(hits) - 1;
    keep(place++, bit / kQuad, bit % kQuad);
  }
}

// Lists the groups that reach the threshold, and gives how many they are.
__device__ inline int ListGroups(const RowSummary& row, const FloatRun& logits,
                                 Threshold threshold, uint16_t* groups,
                                 int& count) {
  ForEachBatch(row, [&](const PeakBatch& batch) {
    unsigned hits = 0;
    ForEachOf(batch.quads, [&](float peak, int i, int j) {
      hits += threshold.Admits(peak, batch.GroupAt(i, j)) ? 1 << (i * kQuad + j)
                                                          : 0;
    });
    ForEachHit(hits, count, kMostGroups, [&](int place, int i, int j) {
      groups[place] = batch.GroupAt(i, j);
      logits.Prefetch(batch.GroupAt(i, j) * kGroup);
    });
  });
  __syncthreads();
  return count;
}

// The same for the tokens of those groups.
__device__ inline int ListTokens(const FloatRun& logits, const uint16_t* groups,
                                 int group_count, float least, int& count) {
  constexpr int kAtOnce = 4;
  constexpr int kGroupLanes = kGroup / kQuad;
  constexpr int kStep = kRowThreads / kGroupLanes;
#pragma unroll 1
  for (int first = threadIdx.x / kGroupLanes; first < group_count;
       first += kAtOnce * kStep) {
    const auto start_of = [&](int i) {
      return groups[first + i * kStep] * kGroup +
             threadIdx.x % kGroupLanes * kQuad;
    };
    int starts[kAtOnce];
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i)
      starts[i] = first + i * kStep < group_count ? start_of(i) : logits.size();
    Quad quads[kAtOnce];
    logits.Fetch(quads, [&](int i) { return starts[i]; });
    unsigned hits = 0;
    ForEachOf(quads, [&](float logit, int i, int j) {
      hits += logit >= least ? 1 << (i * kQuad + j) : 0;
    });
    ForEachHit(hits, count, kListCapacity, [&](int place, int i, int j) {
      const int token = start_of(i) + j;
      Tokens::SharedList()[place] = RankOf(logits[token] + 0.0F, token);
    });
  }
  __syncthreads();
  return count;
}

// Of exactly the `wanted` best groups, for when too many tie.
__device__ inline __noinline__ Threshold ExactThreshold(const RowSummary& row,
                                                        const Tokens tokens,
                                                        int64_t wanted) {
  const FloatRun peaks(row.peaks, DataType::kFloat32, 0, 1,
                       row.stretch_count * (kStretch / kGroup));
  const Rank rank =
      SelectUnshared({peaks, tokens.filter, tokens.best},
                     {Goal::kCount, static_cast<uint64_t>(wanted)});
  if (!(LogitOf(rank) > -kInfinity)) return {-FLT_MAX};
  return {LogitOf(rank), TokenOf(rank)};
}

// Leaves in `tokens` the `wanted` best and some more, but none of -inf. They
// are listed if they fit.
__device__ inline void Shortlist(const RowSummary& row, int64_t wanted,
                                 Tokens& tokens) {
  auto* const groups = Tallies::Borrow<uint16_t>();
  __shared__ int counts[2][2];
  if (threadIdx.x < 4) counts[threadIdx.x / 2][threadIdx.x % 2] = 0;
  const float bound = wanted <= kMostForTeams
                          ? BoundByTeams(row, static_cast<int>(wanted))
                          : BoundByBins(row, tokens.best, wanted);
  Threshold threshold{fmaxf(bound, -FLT_MAX) + 0.0F};
  tokens.low = RankOf(threshold.logit, UINT32_MAX);
  if (tokens.logits.size() > kGroup << 16) return;
#pragma unroll 1
  for (int attempt = 0; attempt < 2; ++attempt) {
    if (attempt > 0) {
      threshold = ExactThreshold(row, tokens, wanted);
      tokens.low = RankOf(threshold.logit,
                          Min(threshold.last, 1U << 26) * kGroup + kGroup - 1);
    }
    const int group_count =
        ListGroups(row, tokens.logits, threshold, groups, counts[attempt][0]);
    if (group_count > kMostGroups) continue;
    const int size = ListTokens(tokens.logits, groups, group_count,
                                threshold.logit, counts[attempt][1]);
    if (size > kListCapacity) continue;
    tokens.size = size;
    return;
  }
}

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_SHORTLIST_CUH_
