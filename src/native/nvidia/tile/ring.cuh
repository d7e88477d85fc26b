// A pipeline's stages in shared memory, with a full and an empty mbarrier each.
// Producers fill them, and consumers read them.

#ifndef INFINI_OPS_NATIVE_NVIDIA_TILE_RING_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_TILE_RING_CUH_

#include "native/nvidia/ptx/barrier.cuh"
#include "native/nvidia/ptx/cluster.cuh"

namespace infini::ops::nvidia {

template <int kStages>
struct Ring {
  // `readers` and `writers` count the arrivals that end a phase.
  __device__ void Initialize(int stage, int readers, int writers) {
    full[stage].Initialize(writers);
    empty[stage].Initialize(readers);
  }

  ptx::Barrier full[kStages];
  ptx::Barrier empty[kStages];
};

// One warp's place in a ring, of which it uses the first `stages`.
template <int kStages>
class RingCursor {
 public:
  __device__ explicit RingCursor(Ring<kStages>& ring, int stages = kStages)
      : ring_(ring), stages_(stages) {}

  __device__ int stage() const { return stage_; }

  __device__ void Advance() {
    if (++stage_ == stages_) {
      stage_ = 0;
      lap_ ^= 1;
    }
  }

  // By at most a lap.
  __device__ void Advance(int count) {
    stage_ += count;
    if (stage_ >= stages_) {
      stage_ -= stages_;
      lap_ ^= 1;
    }
  }

  // For the writer: gives the barrier at which to arrive once the buffer is
  // full.
  __device__ ptx::Barrier& AwaitEmpty() {
    ring_.empty[stage_].Wait(lap_ ^ 1);
    return ring_.full[stage_];
  }

  __device__ void AwaitFull() { ring_.full[stage_].Wait(lap_); }

  // For a reader, once all its lanes are done with the buffer.
  __device__ void Release(int stage) {
    if (threadIdx.x % 32 == 0) ring_.empty[stage].Arrive();
  }

  // Where the writers of a pair of blocks fill the buffer together.
  __device__ void ReleaseToPair(int stage) {
    Release(stage);
    if (threadIdx.x % 32 == 1)
      ring_.empty[stage].ArriveIn(ptx::RankInCluster() ^ 1);
  }

  // For a buffer that lanes read, and TMA did not write. Each of them arrives,
  // as racecheck does not follow an order that passes through another lane.
  __device__ void ReleaseByEachLane(int stage, bool is_of_pair) {
    ring_.empty[stage].Arrive();
    if (is_of_pair && threadIdx.x % 32 == 0)
      ring_.empty[stage].ArriveIn(ptx::RankInCluster() ^ 1);
  }

  __device__ void ReleaseAndAdvance() {
    Release(stage_);
    Advance();
  }

  __device__ void ReleaseByEachLaneAndAdvance() {
    ReleaseByEachLane(stage_, false);
    Advance();
  }

 private:
  Ring<kStages>& ring_;
  const int stages_;
  int stage_ = 0;
  uint32_t lap_ = 0;
};

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_TILE_RING_CUH_
