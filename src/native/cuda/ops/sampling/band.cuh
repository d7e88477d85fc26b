// `Method::kBins`. The survey's histogram gives a band of logits within which
// the filters end. Several blocks then share a second pass over the row, which
// adds up the masses above the band, and lists the tokens in it. The last block
// to finish selects among those. That pass is bound by its instructions.
//
// The result is exact: should the band miss, the whole row is searched.

#ifndef INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_BAND_CUH_
#define INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_BAND_CUH_

#include "native/cuda/ops/sampling/estimate.cuh"
#include "native/cuda/ops/sampling/select.cuh"

namespace infini::ops::cuda {

// The blocks that share each output's row, each on a multiprocessor of its own.
inline int PartsFor(const Context& context, const Survey& survey,
                    int64_t outputs) {
  if (survey.band_capacity == 0 || outputs == 0) return 1;
  return static_cast<int>(Clamp<int64_t>(MultiprocessorCount(context) / outputs,
                                         1, 2 * survey.slices));
}

// A block's share of a row. The first parts come first, since most methods use
// no other.
struct Part {
  static __device__ Part Own(int count) {
    const int outputs = static_cast<int>(gridDim.x) / count;
    const auto block = static_cast<int>(blockIdx.x);
    return {count, block / outputs, block % outputs};
  }

  int count;
  int index;
  int output;
};

__device__ inline void Confine(Tokens& tokens, Band band) {
  tokens.low = RankOf(band.low + 0.0F, UINT32_MAX);
  tokens.high = RankOf(band.high + 0.0F, 0);
}

// A warp's pass over a stretch. Gives a bit for each token in the band.
__device__ inline unsigned WeighStretch(const Tokens& tokens, Band band,
                                        int stretch, StretchMasses& masses) {
  Quad quads[kSteps];
  tokens.logits.FetchStretch(quads, stretch);
  Clean(quads);
  const Filter filter = tokens.filter;
  unsigned hits = 0;
  ForEachOf(quads, [&](float logit, int step, int i) {
    const uint32_t mass = filter.MassOf(logit, tokens.best);
    const bool is_above = logit > band.high;
    masses.all += mass;
    masses.above_band += is_above ? mass : 0;
    hits += !is_above & (logit >= band.low) ? 1U << (step * kQuad + i) : 0;
  });
  masses = {WarpSum()(masses.above_band), WarpSum()(masses.all)};
  return hits;
}

// Whether the pass reads nearly every stretch, and so gains by prefetching.
__device__ inline bool WeighsAll(const Tokens& tokens) {
  return tokens.filter.k == tokens.logits.size() && tokens.filter.min_p == 0;
}

// Those that shared memory cannot hold go straight to the row's list.
__device__ inline void ListHits(const RowSummary& row, const FloatRun& logits,
                                int stretch, unsigned hits, int& count) {
  int place = atomicAdd(&count, __popc(hits));
  const int spilled = Min(place + __popc(hits) - kListCapacity, __popc(hits));
  unsigned in_row = spilled > 0 ? atomicAdd(&row.progress->listed, spilled) : 0;
#pragma unroll 1
  for (; hits != 0 && in_row < row.band_capacity; hits &= hits - 1) {
    const unsigned bit = __ffs(hits) - 1;
    const int token = stretch * kStretch + bit / kQuad * kWarpStep +
                      Lane() * kQuad + bit % kQuad;
    const Rank rank = RankOf(logits[token] + 0.0F, token);
    if (place < kListCapacity) {
      Tokens::SharedList()[place++] = rank;
    } else {
      row.band[in_row++] = rank;
    }
  }
}

// Lists this part's tokens of the band, and gives how many they are.
__device__ inline int ListPart(const RowSummary& row, const Part& part,
                               const Tokens& tokens, Band band) {
  __shared__ int count;
  if (threadIdx.x == 0) count = 0;
  __syncthreads();
  const bool has_top_k = tokens.filter.k < tokens.logits.size();
  const float floor =
      has_top_k ? band.low : FloorOf(tokens.filter, tokens.best);
  for (int stretch = Warp() * part.count + part.index;
       stretch < row.stretch_count; stretch += kRowWarps * part.count) {
    if (WeighsAll(tokens))
      tokens.logits.PrefetchStretch(stretch + kRowWarps * part.count);
    StretchMasses masses{};
    const unsigned hits = row.stretches[stretch].peak >= floor
                              ? WeighStretch(tokens, band, stretch, masses)
                              : 0;
    if (Lane() == 0) row.masses[stretch] = masses;
    if (hits != 0) ListHits(row, tokens.logits, stretch, hits, count);
  }
  __syncthreads();
  return count;
}

// Adds this part's tokens of the band to the row's list. Gives true to the last
// part to finish.
__device__ inline bool ListBand(const RowSummary& row, const Part& part,
                                Tokens& tokens) {
  __shared__ unsigned start;
  if (WeighsAll(tokens))
    tokens.logits.PrefetchStretch(Warp() * part.count + part.index);
  const Band band = FindBand(row, tokens);
  Confine(tokens, band);
  Rank* const own = Tokens::SharedList();
  const int count = ListPart(row, part, tokens, band);
  if (count > 0) {
    const int held = Min(count, kListCapacity);
    if (threadIdx.x == 0) start = atomicAdd(&row.progress->listed, held);
    __syncthreads();
    if (start + held <= row.band_capacity) {
      for (int i = threadIdx.x; i < held; i += kRowThreads)
        row.band[start + i] = own[i];
    }
  }
  __syncthreads();
  bool is_last = false;
  if (threadIdx.x == 0) {
    __threadfence();
    is_last = atomicAdd(&row.progress->finished, 1) + 1 == part.count;
    if (is_last) __threadfence();
  }
  return __syncthreads_or(is_last) != 0;
}

// Gives `tokens` the row's list, if the band fits it.
__device__ inline void FetchBand(const RowSummary& row, Tokens& tokens) {
  constexpr int kAtOnce = 4;
  const unsigned size = row.progress->listed;
  // The first loads do not wait for the size.
  static_assert(kListCapacity % (kAtOnce * kRowThreads) == 0);
  int first = threadIdx.x;
  do {
    Rank ranks[kAtOnce];
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i)
      ranks[i] = row.band[first + i * kRowThreads];
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i)
      Tokens::SharedList()[first + i * kRowThreads] = ranks[i];
    first += kAtOnce * kRowThreads;
  } while (first < size && size <= kListCapacity);
  if (size > row.band_capacity) return;
  tokens.size = size;
  tokens.global_list = row.band;
}

// Of this thread's pair of stretches.
struct PairMasses {
  __device__ explicit PairMasses(const RowSummary& row) {
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      const int stretch = 2 * threadIdx.x + i;
      pair[i] =
          stretch < row.stretch_count ? row.masses[stretch] : StretchMasses{};
    }
  }

  __device__ StretchMasses Total() const {
    const StretchMasses own{pair[0].above_band + pair[1].above_band,
                            pair[0].all + pair[1].all};
    return ReduceBlock(own, [](StretchMasses each) {
      return StretchMasses{WarpSum()(each.above_band), WarpSum()(each.all)};
    });
  }

  StretchMasses pair[2];
};

// With no top-k: cuts the band in `tokens` where top-p ends. Gives false if
// that is not in it.
__device__ inline bool CutBand(Tokens& tokens, const PairMasses& masses) {
  if (!tokens.filter.has_top_p()) return true;
  const StretchMasses total = masses.Total();
  const uint64_t quota = tokens.filter.Quota(total.all);
  if (quota <= total.above_band) return false;
  tokens.low = Select(tokens, {Goal::kMass, quota - total.above_band});
  return tokens.low != 0;
}

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_BAND_CUH_
