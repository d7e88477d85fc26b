// Selection by a block. Nothing is sorted: histograms narrow the search to a
// few finalists, which are ranked by comparing all pairs. Bound by the latency
// of its instructions.

#ifndef INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_SELECT_CUH_
#define INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_SELECT_CUH_

#include "native/cuda/ops/sampling/tokens.cuh"

namespace infini::ops::cuda {

// Where a walk through the tokens ends. It goes best first, but for a draw.
struct Goal {
  enum Kind : int {
    kCount,  // After `value` tokens.
    kMass,   // On reaching a mass of `value`.
    kShare,  // On reaching top-p, of a mass of `value`, or if that is 0 of all.
    kDraw,   // By index, at the point that the bits of `value` pick.
  };

  // The walk goes by descending key.
  __device__ uint64_t KeyOf(Rank rank) const {
    return kind == kDraw ? static_cast<uint32_t>(rank) : rank;
  }

  __device__ uint32_t WeightOf(const Tokens& tokens, Rank rank) const {
    return kind == kCount ? 1 : tokens.MassOf(rank);
  }

  __device__ uint64_t QuotaOf(const Filter& filter, uint64_t total) const {
    if (left > 0) return left;
    if (kind == kShare) return filter.Quota(value > 0 ? value : total);
    return kind == kDraw ? PointWithin(total, value) + 1 : value;
  }

  Kind kind;
  uint64_t value;
  uint64_t left = 0;  // Of the quota, once the search has been narrowed.
};

// As few tokens as have a team of threads each.
struct Finalists {
  static constexpr int kTeam = 4;
  static constexpr int kCapacity = kRowThreads / kTeam;

  struct alignas(16) Item {
    uint64_t key;
    uint64_t weight;
  };

  // Of the items with a larger key than one, and of all.
  struct Weights {
    uint64_t above;
    uint64_t total;
  };

  static __device__ Finalists& Shared() {
    __shared__ Finalists finalists;
    return finalists;
  }

  static __device__ int Place() { return threadIdx.x / kTeam; }
  static __device__ bool LeadsTeam() { return threadIdx.x % kTeam == 0; }

  // Among the first `count`. Only the teams of those get a result.
  __device__ Weights Weigh(uint64_t key, int count) const {
    Weights sums{};
    if (Warp() * (kWarpSize / kTeam) >= count) return sums;
    constexpr int kAtOnce = 8;
#pragma unroll 1
    for (int first = threadIdx.x % kTeam; first < count;
         first += kAtOnce * kTeam) {
#pragma unroll
      for (int step = 0; step < kAtOnce; ++step) {
        const int i = first + step * kTeam;
        const Item other = items[i];
        const uint64_t weight = i < count ? other.weight : 0;
        sums.above += other.key > key ? weight : 0;
        sums.total += weight;
      }
    }
    return {ReduceLanes(sums.above, kTeam, Plus()),
            ReduceLanes(sums.total, kTeam, Plus())};
  }

  Item items[kCapacity];
  uint64_t result;
};

struct KeyRange {
  __device__ bool Has(uint64_t key) const { return key - low <= high - low; }

  uint64_t low;
  uint64_t high;
};

// Narrows `range` round the goal until at most `capacity` tokens have keys in
// it. Gives their count, after `keep(place, rank)` on each, or 0 if no token
// meets the goal. `is_crowded` saves a first try that is sure to fail.
template <typename ForEach, typename Keep>
__device__ int Narrow(const Tokens& tokens, Goal& goal, KeyRange range,
                      bool is_crowded, int capacity, ForEach for_each,
                      Keep keep) {
  __shared__ int count;
  for (;; is_crowded = false) {
    if (!is_crowded) {
      if (threadIdx.x == 0) count = 0;
      __syncthreads();
      KeyRange seen{UINT64_MAX, 0};
      int place = 0;
      for_each([&](Rank rank) {
        const uint64_t key = goal.KeyOf(rank);
        if (!range.Has(key)) return;
        seen = {Min(seen.low, key), Max(seen.high, key)};
        if (place < capacity) place = atomicAdd(&count, 1);
        if (place < capacity) keep(place, rank);
      });
      __syncthreads();
      if (count <= capacity) return count;
      // The bins span only the keys that there are, so ties soon come apart.
      range = {~ReduceBlock(~seen.low, WarpLargest()),
               ReduceBlock(seen.high, WarpLargest())};
    }
    Tallies& tallies = Tallies::Cleared();
    __syncthreads();
    const int shift = Max(64 - kBinBits - __clzll(range.high - range.low), 0);
    for_each([&](Rank rank) {
      if (const uint64_t key = goal.KeyOf(rank); range.Has(key))
        tallies.Add(static_cast<int>((range.high - key) >> shift),
                    goal.WeightOf(tokens, rank));
    });
    __syncthreads();
    const Crossing crossing = WalkPairs(
        tallies.Own(0), tallies.Own(1),
        [&](uint64_t total) { return goal.QuotaOf(tokens.filter, total); });
    if (!crossing.exists()) return 0;
    range.high -= static_cast<uint64_t>(crossing.place) << shift;
    range.low = range.high - Min(range.high, (uint64_t{1} << shift) - 1);
    goal.left = crossing.quota;
  }
}

// One copy serves a kernel's several selections, and stays in the instruction
// cache.
__device__ inline __noinline__ Rank SelectShared(const Tokens tokens,
                                                 Goal goal) {
  Finalists& finalists = Finalists::Shared();
  const KeyRange range =
      goal.kind == Goal::kDraw
          ? KeyRange{~static_cast<uint32_t>(tokens.logits.size()), UINT32_MAX}
          : KeyRange{tokens.low, Min(tokens.high, RankOf(tokens.best, 0))};
  const int count = Narrow(
      tokens, goal, range, tokens.size > Finalists::kCapacity,
      Finalists::kCapacity, [&](auto visit) { tokens.ForEachShared(visit); },
      [&](int place, Rank rank) {
        finalists.items[place] = {goal.KeyOf(rank),
                                  goal.WeightOf(tokens, rank)};
      });
  const Finalists::Item own = finalists.items[Finalists::Place()];
  const auto [above, total] = finalists.Weigh(own.key, count);
  const bool is_chosen =
      Finalists::LeadsTeam() && Finalists::Place() < count &&
      goal.QuotaOf(tokens.filter, total) - 1 - above < own.weight;
  if (is_chosen) finalists.result = own.key;
  return __syncthreads_or(is_chosen) != 0 ? finalists.result : 0;
}

__device__ inline __noinline__ Rank SelectUnshared(Tokens tokens, Goal goal) {
  const int count = Narrow(
      tokens, goal, {0, UINT64_MAX}, false, kListCapacity,
      [&](auto visit) { tokens.ForEachAnywhere(visit); },
      [](int place, Rank rank) { Tokens::SharedList()[place] = rank; });
  tokens.size = count;
  return SelectShared(tokens, goal);
}

// The rank of the token that meets the goal, or 0 if none does. For a draw,
// only its token is given.
__device__ inline Rank Select(const Tokens& tokens, Goal goal) {
  return tokens.is_shared() ? SelectShared(tokens, goal)
                            : SelectUnshared(tokens, goal);
}

__device__ inline void Keep(Tokens& tokens, Goal goal) {
  tokens.low = Max(tokens.low, Select(tokens, goal));
}

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_SELECT_CUH_
