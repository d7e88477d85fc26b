// Where kernels wait for earlier ones, by their `HeadStart`.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_HEAD_START_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_HEAD_START_CUH_

#include "native/cuda/launch.cuh"
#include "native/nvidia/ops/attention/pass.h"
#include "native/nvidia/ptx/barrier.cuh"
#include "native/nvidia/ptx/cache.cuh"

namespace infini::ops::nvidia {

// Before reading the lengths and the block table.
__device__ inline void AwaitIndices(const Pass& pass) {
  // An earlier call may have read other values at the same addresses.
  pass.head_start == HeadStart::kNone ? cuda::AwaitEarlierKernels()
                                      : ptx::InvalidateL1();
}

// Before any other use of global memory.
__device__ inline void AwaitData(const Pass& pass) {
  if (pass.head_start != HeadStart::kEverything) cuda::AwaitEarlierKernels();
}

// The block's warps meet once its mbarriers are ready. One that schedules need
// not come until it has a tile to hand out.
class StartOfBlock {
 public:
  __device__ void MeetOnce() {
    if (!has_met_) ptx::SyncDivergedBlock();
    has_met_ = true;
  }

 private:
  bool has_met_ = false;
};

// A kernel must not end before the one before it, even if no block had to wait.
__device__ inline void AwaitInLastBlock() {
  if (blockIdx.x == gridDim.x - 1) cuda::AwaitEarlierKernels();
}

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_HEAD_START_CUH_
