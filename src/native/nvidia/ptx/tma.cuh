// TMA: copies of whole boxes from global to shared memory (sm_90).

#ifndef INFINI_OPS_NATIVE_NVIDIA_PTX_TMA_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PTX_TMA_CUH_

#include <cuda.h>

#include "native/nvidia/ptx/barrier.cuh"
#include "native/nvidia/ptx/cache.cuh"

namespace infini::ops::nvidia::ptx {

__device__ inline void PrefetchMap(const CUtensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map));
}

__device__ inline void PrefetchBox(const CUtensorMap& map, int4 at) {
  asm volatile(
      "cp.async.bulk.prefetch.tensor.4d.L2.global [%0, {%1, %2, %3, %4}];" ::
          "l"(&map),
      "r"(at.x), "r"(at.y), "r"(at.z), "r"(at.w));
}

// Starts loading the box whose corner is `at`. What lies outside the tensor
// becomes zeros.
__device__ inline void LoadBox(void* to, const CUtensorMap& map, int4 at,
                               Barrier& barrier, uint64_t policy) {
  asm volatile(
      "cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::"
      "bytes.L2::cache_hint"
      " [%0], [%1, {%2, %3, %4, %5}], [%6], %7;" ::"r"(SharedAddress(to)),
      "l"(&map), "r"(at.x), "r"(at.y), "r"(at.z), "r"(at.w),
      "r"(barrier.address()), "l"(policy)
      : "memory");
}

// The same, into each of the cluster's `kBlocks`, at its twin of the barrier.
template <int kBlocks>
__device__ void LoadBoxForAll(void* to, const CUtensorMap& map, int4 at,
                              Barrier& barrier, uint64_t policy) {
  if constexpr (kBlocks == 1) return LoadBox(to, map, at, barrier, policy);
  asm volatile(
      "cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::"
      "bytes.multicast::cluster.L2::cache_hint"
      " [%0], [%1, {%2, %3, %4, %5}], [%6], %7, %8;" ::"r"(SharedAddress(to)),
      "l"(&map), "r"(at.x), "r"(at.y), "r"(at.z), "r"(at.w),
      "r"(barrier.address()), "h"(uint16_t{(1 << kBlocks) - 1}), "l"(policy)
      : "memory");
}

}  // namespace infini::ops::nvidia::ptx

#endif  // INFINI_OPS_NATIVE_NVIDIA_PTX_TMA_CUH_
