// TMA: copies of whole boxes between global and shared memory (sm_90).

#ifndef INFINI_OPS_NATIVE_NVIDIA_PTX_TMA_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PTX_TMA_CUH_

#include <cuda.h>

#include "native/nvidia/ptx/barrier.cuh"
#include "native/nvidia/ptx/cache.cuh"

namespace infini::ops::nvidia::ptx {

__device__ inline void PrefetchMap(const CUtensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map));
}

// True in one lane of the warp. The compiler knows that, and so issues TMA
// with no loop over lanes.
__device__ inline bool ElectOne() {
  uint32_t is_elected;
  asm volatile(
      "{\n"
      ".reg .pred p;\n"
      "elect.sync _|p, 0xffffffff;\n"
      "selp.u32 %0, 1, 0, p;\n"
      "}"
      : "=r"(is_elected));
  return is_elected != 0;
}

#define INFINI_OPS_LOAD_BOX(options, operands, ...)                            \
  asm volatile(                                                                \
      "cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::" \
      "bytes" options " [%0], [%1, {%2, %3, %4, %5}], [%6]" operands           \
      ";" ::"r"(SharedAddress(to)),                                            \
      "l"(&map), "r"(at.x), "r"(at.y), "r"(at.z), "r"(at.w), __VA_ARGS__       \
      : "memory")

// Starts loading the box whose corner is `at`. What lies outside the tensor
// becomes zeros. Lines that many blocks want at once come faster with no policy
// than with any, even the normal one.
__device__ inline void LoadBox(void* to, const CUtensorMap& map, int4 at,
                               Barrier& barrier) {
  INFINI_OPS_LOAD_BOX("", "", "r"(barrier.address()));
}

__device__ inline void LoadBox(void* to, const CUtensorMap& map, int4 at,
                               Barrier& barrier, uint64_t policy) {
  INFINI_OPS_LOAD_BOX(".L2::cache_hint", ", %7", "r"(barrier.address()),
                      "l"(policy));
}

// The same, into each block of the cluster whose bit is in `blocks`, at its
// twin of the barrier.
__device__ inline void MulticastBox(void* to, const CUtensorMap& map, int4 at,
                                    Barrier& barrier, uint16_t blocks) {
  INFINI_OPS_LOAD_BOX(".multicast::cluster", ", %7", "r"(barrier.address()),
                      "h"(blocks));
}

__device__ inline void MulticastBox(void* to, const CUtensorMap& map, int4 at,
                                    Barrier& barrier, uint16_t blocks,
                                    uint64_t policy) {
  INFINI_OPS_LOAD_BOX(".multicast::cluster.L2::cache_hint", ", %7, %8",
                      "r"(barrier.address()), "h"(blocks), "l"(policy));
}

#undef INFINI_OPS_LOAD_BOX

// Starts storing a box, but for what lies outside the tensor.
__device__ inline void StoreBox(const void* from, const CUtensorMap& map,
                                int4 at) {
  asm volatile(
      "cp.async.bulk.tensor.4d.global.shared::cta.bulk_group"
      " [%1, {%2, %3, %4, %5}], [%0];\n"
      "cp.async.bulk.commit_group;" ::"r"(SharedAddress(from)),
      "l"(&map), "r"(at.x), "r"(at.y), "r"(at.z), "r"(at.w)
      : "memory");
}

// Waits until all but the last `kPending` of this thread's stores have read
// their shared memory.
template <int kPending = 0>
__device__ void WaitForStores() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(kPending) : "memory");
}

}  // namespace infini::ops::nvidia::ptx

#endif  // INFINI_OPS_NATIVE_NVIDIA_PTX_TMA_CUH_
