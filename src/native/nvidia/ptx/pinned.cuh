// Keeps values in registers, where the compiler would work them out anew in
// each lap of a loop. A whole warp must call these.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PTX_PINNED_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PTX_PINNED_CUH_

#include "native/nvidia/ptx/async_copy.cuh"

namespace infini::ops::nvidia::ptx {

// ptxas sees through an empty `asm`, but not through a shuffle.
__device__ inline uint32_t Pinned(uint32_t value) {
  return __shfl_xor_sync(~0U, value, 0);
}

// Tells the compiler that all lanes have the same value. It can then keep that,
// and what follows from it, in uniform registers.
__device__ inline int Uniform(int value) { return __shfl_sync(~0U, value, 0); }

template <typename T>
__device__ T* PinnedGlobal(T* global) {
  asm volatile("" : "+l"(global));
  return global;
}

// With a pointer made from such an address, nvcc 13.0 may never finish.
__device__ inline uint4 LoadShared(uint32_t address) {
  uint4 chunk;
  asm volatile("ld.shared.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(chunk.x), "=r"(chunk.y), "=r"(chunk.z), "=r"(chunk.w)
               : "r"(address));
  return chunk;
}

__device__ inline void StoreShared(uint32_t address, uint4 chunk) {
  asm volatile("st.shared.v4.u32 [%0], {%1, %2, %3, %4};" ::"r"(address),
               "r"(chunk.x), "r"(chunk.y), "r"(chunk.z), "r"(chunk.w));
}

// In a cluster, its address comes from a slow special register.
__device__ inline char* PinnedShared(char* shared) {
  return static_cast<char*>(
      __cvta_shared_to_generic(__shfl_sync(~0U, SharedAddress(shared), 0)));
}

}  // namespace infini::ops::nvidia::ptx

#endif  // INFINI_OPS_NATIVE_NVIDIA_PTX_PINNED_CUH_
