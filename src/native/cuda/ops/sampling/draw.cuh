#ifndef INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_DRAW_CUH_
#define INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_DRAW_CUH_

// A block for each draw. Where the shortlist does not serve, the k-th best of
// the threads' own best tokens bounds the k best from below, so a second pass
// can list the few tokens above it in shared memory, and all selection runs on
// that list. When there would be too many, it runs on the row. Bound by how
// fast one multiprocessor reads.

#include "native/cuda/device/pack.cuh"
#include "native/cuda/launch.cuh"
#include "native/cuda/ops/sampling/shortlist.cuh"
#include "ops/sampling/sampling.h"

namespace infini::ops::cuda {

inline constexpr int kListCapacity = 4096;

struct One {
  __device__ uint64_t operator()() const { return 1; }
};

// The tokens of one row that are still in the running.
template <typename T>
struct Tokens {
  // Calls `visit(logit, token)` on this thread's share of the whole row.
  template <typename Visit>
  __device__ void ForEachLogit(Visit visit) const {
    constexpr int kSize = kFullPack<T>;
    const bool packed =
        stride == 1 && reinterpret_cast<uintptr_t>(row) % 16 == 0;
    const int packs = packed ? vocabulary / kSize : 0;
#pragma unroll 4
    for (int pack = threadIdx.x; pack < packs; pack += kSelectThreads) {
      const Pack<T, kSize> x = LoadPack<kSize>(row + pack * kSize);
#pragma unroll
      for (int i = 0; i < kSize; ++i)
        visit(static_cast<float>(x[i]), pack * kSize + i);
    }
    for (int i = packs * kSize + threadIdx.x; i < vocabulary;
         i += kSelectThreads) {
      visit(static_cast<float>(Widen(row[i * stride])), i);
    }
  }

  // Calls `visit(rank)` on this thread's share of the tokens.
  template <typename Visit>
  __device__ void ForEach(Visit visit) const {
    if (list == nullptr) {
      const float lowest = LogitOf(bound);
      return ForEachLogit([&](float logit, int token) {
        if (logit < lowest)
          return;  // Most are, and this is quicker than ranking them.
        const Rank rank = RankOf(CleanLogit(logit), token);
        if (rank >= bound) visit(rank);
      });
    }
    for (int i = threadIdx.x; i < list_size; i += kSelectThreads) {
      if (list[i] >= bound) visit(list[i]);
    }
  }

  __device__ void RaiseBound(Rank rank) { bound = Max(bound, rank); }

  // Moves to a list in shared memory, if the tokens fit one.
  __device__ void TryToList() {
    __shared__ int size;
    if (threadIdx.x == 0) size = 0;
    __syncthreads();
    ForEach([&](Rank rank) {
      const int place = atomicAdd(&size, 1);
      if (place < kListCapacity) ranks[place] = rank;
    });
    __syncthreads();
    list_size = size;
    if (list_size <= kListCapacity) list = ranks;
  }

  const T* row;
  int64_t stride;
  int vocabulary;
  Rank* ranks;  // Room for a list.
  Rank bound = 0;
  const Rank* list = nullptr;
  int list_size = 0;
};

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
  const auto total_mass = [&] {
    uint64_t mass = 0;
    tokens.ForEach([&](Rank rank) { mass += mass_of(rank); });
    return ReduceTeam(mass, Plus());
  };
  if (filter.k <= Min(peak_count, kListCapacity)) {
    ListAtLeast(filter.k, peaks, peak_count, tokens);
  } else if (row_mass > 0) {
    // A guess at the nucleus, for as many as the list is likely to hold.
    ListAtLeast(Min(peak_count * 7 / 8, kListCapacity / 2), peaks, peak_count,
                tokens);
    if (total_mass() < filter.Quota(row_mass))
      tokens = {tokens.row, tokens.stride, tokens.vocabulary, tokens.ranks};
  }
  if (filter.k < tokens.vocabulary) {
    tokens.RaiseBound(SelectBound<false>(64, filter.k, [&](auto visit) {
      tokens.ForEach([&](Rank rank) { visit(rank, One()); });
    }));
  }
  if (filter.has_top_p()) {
    const uint64_t quota = filter.Quota(row_mass > 0 ? row_mass : total_mass());
    tokens.RaiseBound(SelectBound<false>(64, quota, [&](auto visit) {
      tokens.ForEach(
          [&](Rank rank) { visit(rank, [&] { return mass_of(rank); }); });
    }));
  }

  // The draw is one more selection, with keys that descend as tokens ascend.
  const int last = tokens.vocabulary - 1;
  const uint64_t point = sampling.Draw(output, total_mass());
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
  Tokens<T> tokens{LogitsOf<T>(sampling, row), sampling.token_stride,
                   static_cast<int>(sampling.vocabulary), shared.ranks};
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

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_DRAW_CUH_
