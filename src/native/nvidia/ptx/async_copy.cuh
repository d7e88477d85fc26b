#ifndef INFINI_OPS_NATIVE_NVIDIA_PTX_ASYNC_COPY_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PTX_ASYNC_COPY_CUH_

// Copies from global to shared memory that pass by the registers (sm_80).

#include <cstdint>

namespace infini::ops::nvidia::ptx {

__device__ inline uint32_t SharedAddress(const void* pointer) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

// Starts copying 16 bytes or, reading nothing, writing 16 zeros.
__device__ inline void CopyOrClear16(uint32_t to, const void* from,
                                     bool copies) {
  asm volatile(
      "cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(to),
      "l"(from), "r"(copies ? 16 : 0));
}

// Waits for this thread's copies. Others see them after a barrier.
__device__ inline void WaitForCopies() {
  asm volatile("cp.async.wait_all;" ::: "memory");
}

}  // namespace infini::ops::nvidia::ptx

#endif  // INFINI_OPS_NATIVE_NVIDIA_PTX_ASYNC_COPY_CUH_
