// Blocks claim their tiles from a counter, since experts' tiles differ in cost.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_GROUPED_TILE_QUEUE_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_GROUPED_TILE_QUEUE_CUH_

#include "native/nvidia/product/sm90/tiling.h"

namespace infini::ops::nvidia::sm90 {

// One thread claims a block's next tile before it fills the last stage of the
// present one. So whoever has seen that stage, or that thread, can take it.
class TileQueue {
 public:
  // The claims can be ahead by a tile for each stage.
  using Slots = int[kMostStages + 2];

  __device__ TileQueue(unsigned* counter, Slots& slots)
      : counter_(counter), slots_(slots) {}

  static __device__ int First() { return blockIdx.x; }

  __device__ void Claim() const {
    slots_[slot_] = gridDim.x + atomicAdd(counter_, 1);
  }

  __device__ int Take() {
    const int index = slots_[slot_];
    slot_ = (slot_ + 1) % (kMostStages + 2);
    return index;
  }

 private:
  unsigned* const counter_;
  Slots& slots_;
  unsigned slot_ = 0;
};

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_GROUPED_TILE_QUEUE_CUH_
