// What the threads of a block that finishes a row work out together. It is
// bound by latency, and each instruction that all of them run costs a cycle for
// every four warps, so the block is not as large as it could be.

#ifndef INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_BLOCK_CUH_
#define INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_BLOCK_CUH_

#include "native/cuda/ops/sampling/slices.cuh"
#include "native/cuda/ops/sampling/survey.h"

namespace infini::ops::cuda {

inline constexpr int kRowThreads = kBins / 2;
inline constexpr int kRowWarps = kRowThreads / kWarpSize;

template <typename T>
struct Prefix {
  T earlier;  // The sum over the threads before this one.
  T total;
};

// Of groups of `kLanes` neighbours.
template <int kLanes, typename T>
__device__ Prefix<T> ScanLanes(T value) {
  Prefix<T> prefix{{}, value};
#pragma unroll
  for (int mask = 1; mask < kLanes; mask *= 2) {
    const T other = ShuffleXor(prefix.total, mask);
    if (threadIdx.x & mask) prefix.earlier = prefix.earlier + other;
    prefix.total = prefix.total + other;
  }
  return prefix;
}

template <typename T>
__device__ Prefix<T> ScanBlock(T value) {
  __shared__ T totals[kRowWarps];
  __shared__ T before[kRowWarps + 1];
  const Prefix<T> own = ScanLanes<kWarpSize>(value);
  if (Lane() == 0) totals[Warp()] = own.total;
  __syncthreads();
  if (Warp() == 0) {
    const Prefix<T> warps = ScanLanes<kRowWarps>(totals[Lane() % kRowWarps]);
    if (Lane() <= kRowWarps)
      before[Lane()] = Lane() < kRowWarps ? warps.earlier : warps.total;
  }
  __syncthreads();
  return {before[Warp()] + own.earlier, before[kRowWarps]};
}

// `over_warp` merges a warp's values, to which `T{}` adds nothing.
template <typename T, typename OverWarp>
__device__ T ReduceBlock(T value, OverWarp over_warp) {
  __shared__ T partials[kRowWarps];
  value = over_warp(value);
  __syncthreads();
  if (Lane() == 0) partials[Warp()] = value;
  __syncthreads();
  return over_warp(Lane() < kRowWarps ? partials[Lane()] : T{});
}

// Where a walk through some weights reaches a quota.
struct Crossing {
  __device__ bool exists() const { return place >= 0; }

  int place;
  uint64_t quota;  // What is left for the weight at that place.
};

// Walks `kBins` weights, of which each thread has a pair. `quota_of` takes
// their total.
template <typename T, typename QuotaOf>
__device__ Crossing WalkPairs(T first, T second, QuotaOf quota_of) {
  __shared__ Crossing crossing;
  const Prefix<T> prefix = ScanBlock<T>(first + second);
  const uint64_t quota = quota_of(prefix.total);
  const int place = 2 * threadIdx.x;
  if (const uint64_t left = quota - prefix.earlier; left - 1 < first + second) {
    crossing = left <= first ? Crossing{place, left}
                             : Crossing{place + 1, left - first};
  }
  __syncthreads();
  return quota > prefix.total ? Crossing{-1, quota - prefix.total} : crossing;
}

struct FixedQuota {
  __device__ uint64_t operator()(uint64_t /*total*/) const { return quota; }

  uint64_t quota;
};

// 64-bit counters made of two words, since shared memory adds only 32 bits
// natively.
class Tallies {
 public:
  // The block's one set, as zeros. A barrier must come before they are added
  // to.
  static __device__ Tallies& Cleared() {
    Tallies& tallies = Shared();
    StorePack(Pack<unsigned, 2>{}, tallies.low_ + 2 * threadIdx.x);
    StorePack(Pack<unsigned, 2>{}, tallies.high_ + 2 * threadIdx.x);
    return tallies;
  }

  // Their memory, for other use between two histograms.
  template <typename T>
  static __device__ T* Borrow() {
    return reinterpret_cast<T*>(&Shared());
  }

  __device__ void Count(int bin) { atomicAdd(&low_[bin], 1); }

  __device__ void Add(int bin, unsigned weight) {
    if (atomicAdd(&low_[bin], weight) > ~weight) atomicAdd(&high_[bin], 1);
  }

  // One of this thread's pair.
  __device__ uint64_t Own(int i) const {
    return uint64_t{high_[2 * threadIdx.x + i]} << 32 |
           low_[2 * threadIdx.x + i];
  }

 private:
  static __device__ Tallies& Shared() {
    __shared__ Tallies tallies;
    return tallies;
  }

  alignas(8) unsigned low_[kBins];
  alignas(8) unsigned high_[kBins];
};

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_BLOCK_CUH_
