// Clusters: blocks that run at once, and reach each other's shared memory
// (sm_90). Barriers are among the threads that have not returned.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PTX_CLUSTER_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PTX_CLUSTER_CUH_

#include "core/host_device.h"
#include "native/nvidia/ptx/async_copy.cuh"

namespace infini::ops::nvidia::ptx {

// A launch without clusters has one for each block.
__device__ inline int ClusterIndex() {
  int index;
  asm("mov.u32 %0, %%clusterid.x;" : "=r"(index));
  return index;
}

__device__ inline int ClusterCount() {
  int count;
  asm("mov.u32 %0, %%nclusterid.x;" : "=r"(count));
  return count;
}

__device__ inline int RankInCluster() {
  int rank;
  asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
  return rank;
}

// Once they have waited, the others see what this thread stored in its block's
// shared memory.
__device__ inline void ArriveInCluster() {
#if CUDART_VERSION >= 12080
  // A full release would also wait for global memory.
  asm volatile(
      "fence.release.sync_restrict::shared::cta.cluster;\n"
      "barrier.cluster.arrive.relaxed;" ::
          : "memory");
#else
  asm volatile("barrier.cluster.arrive;" ::: "memory");
#endif
}

__device__ inline void WaitForCluster() {
  asm volatile("barrier.cluster.wait;" ::: "memory");
}

__device__ inline void SyncCluster() {
  ArriveInCluster();
  WaitForCluster();
}

// A block must stay while the others may still reach its shared memory.
__device__ inline void ArriveBeforeExit() {
  asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
}

__device__ inline void SyncClusterBeforeExit() {
  ArriveBeforeExit();
  WaitForCluster();
}

// The twin, in a block of the cluster, of an object in shared memory.
template <typename T>
__device__ const T& TwinIn(int block, const T& object) {
  const T* twin;
  asm("mapa.u64 %0, %1, %2;" : "=l"(twin) : "l"(&object), "r"(block));
  return *twin;
}

}  // namespace infini::ops::nvidia::ptx

#endif  // INFINI_OPS_NATIVE_NVIDIA_PTX_CLUSTER_CUH_
