// Barriers among the threads of a block, and mbarriers (sm_80; with bytes
// or clusters, sm_90).

#ifndef INFINI_OPS_NATIVE_NVIDIA_PTX_BARRIER_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PTX_BARRIER_CUH_

#include <cstdint>

#include "native/nvidia/ptx/async_copy.cuh"

namespace infini::ops::nvidia::ptx {

// A barrier in shared memory. A phase ends when all have arrived, and all the
// bytes that were announced have come.
class Barrier {
 public:
  __device__ void Initialize(int arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address()),
                 "r"(arrivals));
  }

  __device__ void Arrive() {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address())
                 : "memory");
  }

  __device__ void Arrive(int count) {
#if __CUDA_ARCH__ >= 900
    asm volatile(
        "mbarrier.arrive.shared::cta.b64 _, [%0], %1;" ::"r"(address()),
        "r"(count)
        : "memory");
#else
    for (int i = 0; i < count; ++i) Arrive();
#endif
  }

  // At this barrier's twin in a block of the cluster.
  __device__ void ArriveIn(int block) {
    asm volatile(
        "{\n"
        ".reg .u32 twin;\n"
        "mapa.shared::cluster.u32 twin, %0, %1;\n"
        "mbarrier.arrive.shared::cluster.b64 _, [twin];\n"
        "}" ::"r"(address()),
        "r"(block)
        : "memory");
  }

  // Stores `value` in the twin of `to`, in a block of the cluster, and counts
  // its bytes at this barrier's twin there. The sender need not stay.
  __device__ void Send(int block, float4 value, const void* to) {
    asm volatile(
        "{\n"
        ".reg .u32 to, twin;\n"
        "mapa.shared::cluster.u32 to, %0, %2;\n"
        "mapa.shared::cluster.u32 twin, %1, %2;\n"
        "st.async.shared::cluster.mbarrier::complete_tx::bytes.v4.f32 [to], "
        "{%3, %4, %5, %6}, [twin];\n"
        "}" ::"r"(SharedAddress(to)),
        "r"(address()), "r"(block), "f"(value.x), "f"(value.y), "f"(value.z),
        "f"(value.w)
        : "memory");
  }

  // Arrives once this thread's earlier `cp.async` copies have.
  __device__ void ArriveAfterCopies() {
    asm volatile(
        "cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0];" ::"r"(address())
        : "memory");
  }

  __device__ void ArriveExpecting(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(
                     address()),
                 "r"(bytes)
                 : "memory");
  }

  // Waits for the end of a phase of this parity. Phase -1 has always ended.
  __device__ void Wait(uint32_t parity) {
    asm volatile(
        "{\n"
        ".reg .pred done;\n"
#if __CUDA_ARCH__ >= 900
        "again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
#else
        "again: mbarrier.test_wait.parity.shared::cta.b64 done, [%0], %1;\n"
#endif
        "@!done bra again;\n"
        "}" ::"r"(address()),
        "r"(parity)
        : "memory");
  }

  __device__ uint32_t address() const { return SharedAddress(&state_); }

 private:
  uint64_t state_;
};

// The hardware's numbered barriers. Number 0 is `__syncthreads`'s.
template <int kThreads>
__device__ void SyncThreads(int barrier) {
  asm volatile("bar.sync %0, %1;" ::"r"(barrier), "n"(kThreads) : "memory");
}

// Unlike `bar.sync`, these let threads come by different instructions.
template <int kThreads>
__device__ void SyncDivergedThreads(int barrier) {
  asm volatile("barrier.sync %0, %1;" ::"r"(barrier), "n"(kThreads) : "memory");
}

__device__ inline void SyncDivergedBlock() {
  asm volatile("barrier.sync 0;" ::: "memory");
}

template <int kThreads>
__device__ void ArriveWithoutWaiting(int barrier) {
  asm volatile("bar.arrive %0, %1;" ::"r"(barrier), "n"(kThreads) : "memory");
}

template <int kThreads>
__device__ bool SyncThreadsOr(int barrier, bool value) {
  uint32_t any = value;
  asm volatile(
      "{\n"
      ".reg .pred p;\n"
      "setp.ne.u32 p, %0, 0;\n"
      "bar.red.or.pred p, %1, %2, p;\n"
      "selp.u32 %0, 1, 0, p;\n"
      "}"
      : "+r"(any)
      : "r"(barrier), "n"(kThreads)
      : "memory");
  return any != 0;
}

// Returns whether this is the last of `count` arrivals, which then sees what
// the others stored before theirs, and leaves the counter at 0.
__device__ inline bool CountArrival(unsigned* counter, unsigned count) {
  unsigned earlier;
  asm volatile("atom.acq_rel.gpu.global.inc.u32 %0, [%1], %2;"
               : "=r"(earlier)
               : "l"(counter), "r"(count - 1)
               : "memory");
  return earlier == count - 1;
}

// Lets TMA and wgmma see this thread's earlier stores to
// shared memory.
__device__ inline void PublishSharedStores() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

}  // namespace infini::ops::nvidia::ptx

#endif  // INFINI_OPS_NATIVE_NVIDIA_PTX_BARRIER_CUH_
