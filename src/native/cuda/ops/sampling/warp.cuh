// The samplers' reductions over a warp. They go by words, which NVIDIA's GPUs
// reduce in one instruction.

#ifndef INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_WARP_CUH_
#define INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_WARP_CUH_

#include "native/cuda/device/reduce.cuh"
#include "ops/sampling/sampling.h"

namespace infini::ops::cuda {

__device__ inline int Lane() { return threadIdx.x % kWarpSize; }
__device__ inline int Warp() { return threadIdx.x / kWarpSize; }

// Floats other than NaN as words of the same order, all above 0.
__device__ inline unsigned KeyOf(float value) { return RankOf(value, 0) >> 32; }
__device__ inline float ValueOf(unsigned key) {
  return LogitOf(Rank{key} << 32);
}

struct WarpLargest {
  __device__ unsigned operator()(unsigned value) const {
    return LargestOfWarp(value);
  }

  __device__ float operator()(float value) const {
    return ValueOf(LargestOfWarp(KeyOf(value)));
  }

  __device__ uint64_t operator()(uint64_t value) const {
    const auto high = static_cast<unsigned>(value >> 32);
    const unsigned top = LargestOfWarp(high);
    return uint64_t{top} << 32 |
           LargestOfWarp(high == top ? static_cast<unsigned>(value) : 0);
  }
};

struct WarpSum {
  __device__ unsigned operator()(unsigned value) const {
#ifdef INFINI_OPS_HAS_WARP_REDUCTIONS
    return __reduce_add_sync(0xffffffffU, value);
#else
    return ReduceLanes(value, kWarpSize, Plus());
#endif
  }

  // In pieces with room for their carries.
  __device__ uint64_t operator()(uint64_t value) const {
    constexpr int kBits = 24;
    uint64_t sum = 0;
#pragma unroll
    for (int shift = 0; shift < 64; shift += kBits) {
      const auto piece = static_cast<unsigned>(value >> shift) % (1U << kBits);
      sum += uint64_t{(*this)(piece)} << shift;
    }
    return sum;
  }
};

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_WARP_CUH_
