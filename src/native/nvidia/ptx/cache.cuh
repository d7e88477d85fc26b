// Loads that tell the caches how their data will be used (sm_80).

#ifndef INFINI_OPS_NATIVE_NVIDIA_PTX_CACHE_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PTX_CACHE_CUH_

#include <cstdint>

namespace infini::ops::nvidia::ptx {

// How the L2 cache is to treat what is loaded.
__device__ inline uint64_t CachePolicy(bool is_read_once) {
  uint64_t policy;
  if (is_read_once) {
    asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(policy));
  } else {
    asm("createpolicy.fractional.L2::evict_normal.b64 %0;" : "=l"(policy));
  }
  return policy;
}

// 16 bytes, with the rest of their line brought to the L2 cache.
__device__ inline uint4 LoadPastL1(const void* address, uint64_t policy) {
  uint4 chunk;
  asm volatile(
      "ld.global.L1::no_allocate.L2::cache_hint.L2::128B.v4.u32 {%0, %1, %2, "
      "%3}, [%4], %5;"
      : "=r"(chunk.x), "=r"(chunk.y), "=r"(chunk.z), "=r"(chunk.w)
      : "l"(address), "l"(policy));
  return chunk;
}

// Later loads then miss what the L1 cache held. Before sm_90 no kernel starts
// early, so none needs it.
__device__ inline void InvalidateL1() {
#if __CUDA_ARCH__ >= 900 && CUDART_VERSION >= 12080
  // Unlike a full fence, it waits for nothing.
  asm volatile("fence.acquire.gpu;" ::: "memory");
#elif __CUDA_ARCH__ >= 900
  __threadfence();
#endif
}

}  // namespace infini::ops::nvidia::ptx

#endif  // INFINI_OPS_NATIVE_NVIDIA_PTX_CACHE_CUH_
