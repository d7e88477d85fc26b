#ifndef INFINI_OPS_NATIVE_NVIDIA_PTX_ASYNC_COPY_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PTX_ASYNC_COPY_CUH_

// Copies from global to shared memory that pass by the registers (sm_80).

#include <cstdint>

namespace infini::ops::nvidia::ptx {

__device__ inline uint32_t SharedAddress(const void* pointer) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

// The same for shared memory, whose address in a cluster comes from a slow
// special register. A whole warp must call it.
__device__ inline char* PinnedShared(char* shared) {
  return static_cast<char*>(
      __cvta_shared_to_generic(__shfl_sync(~0U, SharedAddress(shared), 0)));
}

// Keeps an address in registers, where the compiler would work it out anew in
// each lap of a loop.
template <typename T>
__device__ void Pin(T*& global) {
  asm volatile("" : "+l"(global));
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

// The same to `to ^ swizzle`, with an L2 policy. The xor must come last: if
// ptxas 13.0 can add a uniform register to this address, it emits an illegal
// instruction.
__device__ inline void CopyOrClear16(uint32_t to, uint32_t swizzle,
                                     const void* from, bool copies,
                                     uint64_t policy) {
  asm volatile(
      "{\n"
      ".reg .u32 swizzled;\n"
      "xor.b32 swizzled, %0, %1;\n"
      "cp.async.cg.shared.global.L2::cache_hint.L2::128B [swizzled], [%2], 16, "
      "%3, %4;\n"
      "}" ::"r"(to),
      "r"(swizzle), "l"(from), "r"(copies ? 16 : 0), "l"(policy));
}

// Ends a group of this thread's copies.
__device__ inline void CommitCopies() {
  asm volatile("cp.async.commit_group;" ::: "memory");
}

// Waits until at most `kPending` groups are in flight.
template <int kPending>
__device__ void WaitForCopies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(kPending) : "memory");
}

}  // namespace infini::ops::nvidia::ptx

#endif  // INFINI_OPS_NATIVE_NVIDIA_PTX_ASYNC_COPY_CUH_
