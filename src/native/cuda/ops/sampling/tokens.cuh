#ifndef INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_TOKENS_CUH_
#define INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_TOKENS_CUH_

// Selection by a whole block, on a row or on a list of its best tokens.

#include "native/cuda/device/pack.cuh"
#include "native/cuda/launch.cuh"
#include "native/cuda/ops/sampling/radix_select.cuh"
#include "ops/sampling/sampling.h"

namespace infini::ops::cuda {

inline constexpr int kListCapacity = 4096;

struct One {
  __device__ uint64_t operator()() const { return 1; }
};

// The tokens of one row that are still in the running.
template <typename T>
struct Tokens {
  __device__ Tokens(const LogitRows& rows, int64_t index, Rank* ranks)
      : row(rows.LogitsOf<T>(index)),
        stride(rows.token_stride),
        vocabulary(static_cast<int>(rows.vocabulary)),
        ranks(ranks) {}

  __device__ float LogitAt(int64_t token) const {
    return static_cast<float>(Widen(row[token * stride]));
  }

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
         i += kSelectThreads)
      visit(LogitAt(i), i);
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

  __device__ void StartOver() {
    bound = 0;
    list = nullptr;
  }

  __device__ float FindBest() const {
    float best = -kInfinity;
    ForEachLogit([&](float logit, int) { best = fmaxf(best, logit); });
    return CleanLogit(ReduceTeam(best, Larger()));
  }

  __device__ uint64_t Mass(const Filter& filter, float best) const {
    uint64_t mass = 0;
    ForEach([&](Rank rank) { mass += filter.MassOf(LogitOf(rank), best); });
    return ReduceTeam(mass, Plus());
  }

  __device__ void KeepTopK(int64_t k) {
    if (k >= vocabulary) return;
    RaiseBound(SelectBound<false>(64, k, [&](auto visit) {
      ForEach([&](Rank rank) { visit(rank, One()); });
    }));
  }

  // Unless `kExact`, it may also keep tokens of no mass. `row_mass` is 0 unless
  // top-p is measured against the whole row.
  template <bool kExact>
  __device__ void KeepTopP(const Filter& filter, float best,
                           uint64_t row_mass = 0) {
    if (!filter.has_top_p()) return;
    const uint64_t quota =
        filter.Quota(row_mass > 0 ? row_mass : Mass(filter, best));
    RaiseBound(SelectBound<kExact>(64, quota, [&](auto visit) {
      ForEach([&](Rank rank) {
        visit(rank, [&] { return filter.MassOf(LogitOf(rank), best); });
      });
    }));
  }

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

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_TOKENS_CUH_
