#ifndef INFINI_OPS_NATIVE_CUDA_DEVICE_REDUCE_CUH_
#define INFINI_OPS_NATIVE_CUDA_DEVICE_REDUCE_CUH_

#include <type_traits>

#include "core/host_device.h"
#include "native/cuda/vendor.h"

namespace infini::ops::cuda {

// The value of lane `this lane ^ mask`. Every lane of the warp must call it.
template <typename T>
__device__ T ShuffleXor(const T& value, int mask) {
  unsigned words[CeilDiv(sizeof(T), sizeof(unsigned))] = {};
  memcpy(words, &value, sizeof(T));
#pragma unroll
  for (unsigned& word : words) word = ShuffleWordXor(word, mask);
  T result;
  memcpy(&result, words, sizeof(T));
  return result;
}

// Merges over groups of `lanes` neighbours, a power of two. All get the result.
template <typename T, typename Merge>
__device__ T ReduceLanes(T value, int lanes, Merge merge) {
#pragma unroll
  for (int mask = kWarpSize / 2; mask > 0; mask /= 2) {
    if (mask < lanes) value = merge(value, ShuffleXor(value, mask));
  }
  return value;
}

// Merges a value of each warp of a team (see `TeamsFor`). Every thread of the
// block must call it.
template <typename T, typename Merge>
__device__ T ReduceWarps(T value, Merge merge) {
  if (blockDim.x <= kWarpSize) return value;
  __shared__ T partials[1024 / kWarpSize];
  const int warps = blockDim.x / kWarpSize;
  if (threadIdx.x % kWarpSize == 0) partials[threadIdx.x / kWarpSize] = value;
  __syncthreads();
  value = partials[threadIdx.x & (warps - 1)];
  __syncthreads();  // The next reduction may write them again.
  return ReduceLanes(value, warps, merge);
}

// The same for a value of each thread.
template <typename T, typename Merge>
__device__ T ReduceTeam(T value, Merge merge) {
  return ReduceWarps(ReduceLanes(value, blockDim.x, merge), merge);
}

struct Plus {
  template <typename T>
  __device__ T operator()(T a, T b) const {
    return a + b;
  }
};

struct Larger {
  template <typename T>
  __device__ T operator()(T a, T b) const {
    return Max(a, b);
  }
};

template <typename T>
__device__ T LargestOfWarp(T value) {
#ifdef INFINI_OPS_HAS_WARP_REDUCTIONS
  if constexpr (std::is_same_v<T, unsigned>) return LargestWordOfWarp(value);
#endif
  return ReduceLanes(value, kWarpSize, Larger());
}

// The sum over the threads before this one, in a block of whole warps along x.
template <typename T>
__device__ T SumOfEarlierThreads(T value) {
  T earlier = 0;
#pragma unroll
  for (int mask = 1; mask < kWarpSize; mask *= 2) {
    const T other = ShuffleXor(value, mask);
    if (threadIdx.x & mask) earlier += other;
    value += other;
  }
  __shared__ T totals[1024 / kWarpSize];
  const unsigned lane = threadIdx.x % kWarpSize;
  const unsigned warp = threadIdx.x / kWarpSize;
  if (lane == 0) totals[warp] = value;
  __syncthreads();
  const T share = lane < warp ? totals[lane] : 0;
  __syncthreads();
  return earlier + ReduceLanes(share, kWarpSize, Plus());
}

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_DEVICE_REDUCE_CUH_
