// The tokens of a row that are still in the running, as one block sees them.
// They are mostly listed in shared memory. Too many for that lie in a list in
// global memory, or else are picked from the row each time.

#ifndef INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_TOKENS_CUH_
#define INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_TOKENS_CUH_

#include "native/cuda/ops/sampling/block.cuh"

namespace infini::ops::cuda {

struct Tokens {
  static __device__ Rank* SharedList() {
    __shared__ Rank ranks[kListCapacity];
    return ranks;
  }

  __device__ bool is_shared() const { return size <= kListCapacity; }

  __device__ uint32_t MassOf(Rank rank) const {
    return filter.MassOf(LogitOf(rank), best);
  }

  // Each calls `visit(rank)` on this thread's share.

  template <typename Visit>
  __device__ void ForEachShared(Visit visit) const {
#pragma unroll 1
    for (int i = threadIdx.x; i < size; i += kRowThreads) {
      if (const Rank rank = SharedList()[i]; rank >= low) visit(rank);
    }
  }

  template <typename Visit>
  __device__ void ForEachAnywhere(Visit visit) const {
    if (is_shared()) return ForEachShared(visit);
    if (global_list == nullptr) return ForEachInRow(visit);
#pragma unroll 2
    for (int i = threadIdx.x; i < size; i += kRowThreads) {
      if (const Rank rank = global_list[i]; rank >= low) visit(rank);
    }
  }

  // A run for each thread, or else ties would put a whole warp in one bin.
  template <typename Visit>
  __device__ void ForEachInRow(Visit visit) const {
    constexpr int kAtOnce = 2;
    const int count = logits.size();
    const int run = RoundUp(CeilDiv(count, kRowThreads), kAtOnce * kQuad);
    const int end = Min<int>((threadIdx.x + 1) * run, count);
#pragma unroll 1
    for (int first = threadIdx.x * run; first < end; first += kAtOnce * kQuad) {
      Quad quads[kAtOnce];
      logits.Fetch(quads, [&](int i) { return first + i * kQuad; });
      ForEachOf(quads, [&](float logit, int i, int j) {
        const int token = first + i * kQuad + j;
        const Rank rank = RankOf(CleanLogit(logit), token);
        if (rank >= low && rank <= high && token < count) visit(rank);
      });
    }
  }

  __device__ void StartOver() {
    low = 0;
    high = ~Rank{0};
    size = INT_MAX;
    global_list = nullptr;
  }

  // These two are best kept in shared memory, to spare registers.
  const FloatRun& logits;
  const Filter& filter;
  float best;
  int size = INT_MAX;  // Of the list, which has none above `high`.
  const Rank* global_list = nullptr;
  Rank low = 0;
  Rank high = ~Rank{0};
};

// Calls `add(token, mass)` on this thread's share.
template <typename Add>
__device__ __noinline__ Add AddUnshared(const Tokens tokens, Add add) {
  tokens.ForEachAnywhere(
      [&](Rank rank) { add(TokenOf(rank), tokens.MassOf(rank)); });
  return add;
}

template <typename Add>
__device__ Add AddMasses(const Tokens& tokens, Add add) {
  if (!tokens.is_shared()) return AddUnshared(tokens, add);
  tokens.ForEachShared(
      [&](Rank rank) { add(TokenOf(rank), tokens.MassOf(rank)); });
  return add;
}

struct MassSum {
  __device__ void operator()(uint32_t /*token*/, uint32_t mass) { sum += mass; }

  uint64_t sum = 0;
};

__device__ inline uint64_t TotalMass(const Tokens& tokens) {
  return ReduceBlock(AddMasses(tokens, MassSum()).sum, WarpSum());
}

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_TOKENS_CUH_
