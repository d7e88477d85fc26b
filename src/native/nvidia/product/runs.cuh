// What epilogues share.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_RUNS_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_RUNS_CUH_

#include "native/cuda/device/pack.cuh"
#include "native/nvidia/ptx/math.cuh"

namespace infini::ops::nvidia {

// Neighbouring 16-bit values, as they were loaded. A `Pack` that lives long is
// spread over a register for each value, which waits for the load.
template <typename T, int kRun>
struct HeldRun {
  static __device__ HeldRun Load(const T* from) {
    return *reinterpret_cast<const HeldRun*>(from);
  }

  __device__ float operator[](int i) const {
    return BitCast<cuda::Pack<T, kRun>>(bits)[i];
  }

  std::conditional_t<kRun == 4, uint2, cuda::Pack<T, kRun>> bits;
};

// Rounds neighbouring results, and stores them in one access.
template <int kRun, typename T>
__device__ void StoreRun(const float (&results)[kRun], T* to) {
  if constexpr (kIsOneOf<T, HalfTypes> && kRun % 2 == 0) {
    // A pair converts faster than a single value.
    cuda::Pack<uint32_t, kRun / 2> pairs;
#pragma unroll
    for (int i = 0; i < kRun; i += 2)
      pairs.items[i / 2] = ptx::NarrowPair<T>(results[i], results[i + 1]);
    cuda::StorePack(pairs, reinterpret_cast<uint32_t*>(to));
  } else {
    cuda::Pack<T, kRun> pack;
#pragma unroll
    for (int i = 0; i < kRun; ++i) pack.Set(i, results[i]);
    cuda::StorePack(pack, to);
  }
}

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_RUNS_CUH_
