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

// The same, or nothing unless `acts`. It has no branch, so that the compiler
// can put it among arithmetic.
__device__ inline void CopyOrClear16If(bool acts, uint32_t to, const void* from,
                                       bool copies) {
  asm volatile(
      "{\n"
      ".reg .pred acts;\n"
      "setp.ne.u32 acts, %0, 0;\n"
      "@acts cp.async.cg.shared.global.L2::128B [%1], [%2], 16, %3;\n"
      "}" ::"r"(int{acts}),
      "r"(to), "l"(from), "r"(copies ? 16 : 0));
}

// The same to `(to ^ swizzle) + offset`, with an L2 policy. The offset must be
// a constant: if ptxas 13.0 can add a uniform register to this address, it
// emits an illegal instruction.
__device__ inline void CopyOrClear16If(bool acts, uint32_t to, uint32_t swizzle,
                                       uint32_t offset, const void* from,
                                       bool copies, uint64_t policy) {
  asm volatile(
      "{\n"
      ".reg .pred acts;\n"
      ".reg .u32 to;\n"
      "setp.ne.u32 acts, %0, 0;\n"
      "xor.b32 to, %1, %2;\n"
      "add.u32 to, to, %3;\n"
      "@acts cp.async.cg.shared.global.L2::cache_hint.L2::128B [to], [%4], 16, "
      "%5, %6;\n"
      "}" ::"r"(int{acts}),
      "r"(to), "r"(swizzle), "r"(offset), "l"(from), "r"(copies ? 16 : 0),
      "l"(policy));
}

// Like `CopyOrClear16If`, but through the L1 cache.
__device__ inline void CopyOrClear8If(bool acts, uint32_t to, const void* from,
                                      bool copies) {
  asm volatile(
      "{\n"
      ".reg .pred acts;\n"
      "setp.ne.u32 acts, %0, 0;\n"
      "@acts cp.async.ca.shared.global.L2::128B [%1], [%2], 8, %3;\n"
      "}" ::"r"(int{acts}),
      "r"(to), "l"(from), "r"(copies ? 8 : 0));
}

__device__ inline void Copy(float& to, const float* from) {
  asm volatile(
      "cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(SharedAddress(&to)),
      "l"(from)
      : "memory");
}

// Waits for this thread's copies. Others see them after a barrier.
__device__ inline void WaitForCopies() {
  asm volatile("cp.async.wait_all;" ::: "memory");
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
