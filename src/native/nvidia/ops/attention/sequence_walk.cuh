#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SEQUENCE_WALK_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SEQUENCE_WALK_CUH_

#include "native/nvidia/ops/attention/tile.cuh"

namespace infini::ops::nvidia {

// Numbers items through the sequences, `count_of(sequence)` in each, and finds
// the sequences of ascending numbers, which must be below 2^31. Each lane looks
// at one of 32 at a time.
template <typename CountOf>
class SequenceWalk {
 public:
  __device__ SequenceWalk(const Attention& attention, CountOf count_of)
      : attention_(attention), count_of_(count_of) {}

  // Returns false past the last item.
  __device__ bool Seek(unsigned item, Sequence& sequence,
                       unsigned& first_item) {
    for (unsigned passed; item >= (passed = __shfl_sync(~0U, end_, 31));) {
      first_batch_ += 32;
      if (first_batch_ >= attention_.batches) return false;
      count_ = CountAt(first_batch_ + threadIdx.x % 32);
      FindEnds(passed);
    }
    const int lane = LaneOf(item);
    first_item = __shfl_sync(~0U, end_ - count_, lane);
    sequence = attention_.SequenceAt(first_batch_ + lane);
    return true;
  }

  // May come first, and then `SkipTo` must follow. Each lane takes a run of
  // sequences, so that only the first of their loads misses the L1 cache.
  __device__ unsigned Total() {
    const int run = Run();
    count_ = 0;
#pragma unroll 1
    for (int i = 0; i < run; ++i) count_ += CountAt(threadIdx.x % 32 * run + i);
    FindEnds(0);
    return __shfl_sync(~0U, end_, 31);
  }

  __device__ void SkipTo(unsigned item) {
    first_batch_ = 0;
    if (Run() == 1) return;
    const int lane = LaneOf(item);
    first_batch_ = lane * Run() - 32;
    end_ = __shfl_sync(~0U, end_ - count_, lane);
  }

 private:
  __device__ int Run() const { return CeilDiv(attention_.batches, 32U); }

  __device__ int LaneOf(unsigned item) const {
    return __popc(__ballot_sync(~0U, end_ <= item));
  }

  __device__ void FindEnds(unsigned passed) {
    end_ = count_;
#pragma unroll
    for (int distance = 1; distance < 32; distance *= 2) {
      const unsigned earlier = __shfl_up_sync(~0U, end_, distance);
      if (threadIdx.x % 32 >= distance) end_ += earlier;
    }
    end_ += passed;
  }

  __device__ unsigned CountAt(int batch) const {
    const unsigned count =
        count_of_(attention_.SequenceAt(Min(batch, attention_.batches - 1)));
    return batch < attention_.batches ? count : 0;
  }

  const Attention& attention_;
  CountOf count_of_;
  int first_batch_ = -32;
  unsigned count_ = 0;
  unsigned end_ = 0;
};

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SEQUENCE_WALK_CUH_
