// A ring of the tokens' slices in shared memory, with a norm's weights. The
// warps of one split share it, and each copies some of its rows. Plain loads
// would wait in the L1 cache's queue behind the codes.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_TOKEN_RING_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_TOKEN_RING_CUH_

#include "native/cuda/device/reduce.cuh"
#include "native/nvidia/product/norm.cuh"
#include "native/nvidia/product/thin/shape.h"
#include "native/nvidia/ptx/async_copy.cuh"

namespace infini::ops::nvidia::thin {

template <typename Input, int kTokens, int kSliceDepth, bool kNorms>
class TokenRing {
 public:
  static constexpr int kChunkDepth = kChunkBytes / sizeof(Input);
  static constexpr int kRowChunks = kSliceDepth / kChunkDepth;

  struct alignas(128) Slot {
    Chunk rows[kTokens + kNorms][kRowChunks];
  };

  // For the warp of a `team`.
  template <typename Task>
  __device__ TokenRing(const Task& task, int first_token, int team, int teams,
                       Slot* slots)
      : slots_(slots),
        tokens_(Min(task.tokens - first_token, kTokens)),
        depth_(task.depth - OwnChunk() * kChunkDepth),
        first_row_(team * kRowsAtOnce),
        row_step_(teams * kRowsAtOnce),
        input_step_(row_step_ * task.input_stride / kChunkDepth),
        input_(OwnChunkOf(task.input +
                          (first_token + RowOf(0)) * task.input_stride)),
        norm_weight_(team == teams - 1 && OwnRow() == 0
                         ? OwnChunkOf(task.norm_weight)
                         : nullptr) {
    ptx::Pin(input_);
  }

  // Starts on the slice at `depth`. Past the end it gets zeros.
  __device__ void Fill(int slot, uint32_t depth) const {
    const bool exists = static_cast<int>(depth) < depth_;
    const Chunk* from = input_ + depth / kChunkDepth;
    ForEachOwnRow([&](int i) {
      if (RowOf(i) < tokens_)
        ptx::CopyOrClear16(ptx::SharedAddress(&CopyIn(slot, i)), from, exists);
      from += input_step_;
    });
    if (kNorms && norm_weight_ != nullptr) {
      ptx::CopyOrClear16(
          ptx::SharedAddress(&slots_[slot].rows[kTokens][OwnChunk()]),
          norm_weight_ + depth / kChunkDepth, exists);
    }
  }

  // Half of one of a lane's blocks of channels. A lane without a token gets the
  // last.
  __device__ Chunk Read(int slot, int group, int block, int half) const {
    const uint32_t row = Min<int>(group * kGroupSize + Lane() / 4, tokens_ - 1);
    const uint32_t own = Lane() % 4 * 2 + half;
    const auto& rows = slots_[slot].rows;
    const Chunk chunk = (rows[row] + (own ^ row % 2))[block * 8];
    if constexpr (kNorms)
      return Weighed<Input>((rows[kTokens] + own)[block * 8], chunk);
    return chunk;
  }

  // Of what the lane has copied.
  __device__ void AddOwnSquares(int slot) {
    ForEachOwnRow([&](int i) {
      if (RowOf(i) < tokens_) AddSquares<Input>(CopyIn(slot, i), squares_[i]);
    });
  }

  __device__ void ShareSquares(float* of_tokens) const {
    ForEachOwnRow([&](int i) {
      const float sum = cuda::ReduceLanes(squares_[i], kRowChunks, cuda::Plus());
      if (OwnChunk() == 0) of_tokens[RowOf(i)] = sum;
    });
  }

 private:
  static constexpr int kRowsAtOnce = 32 / kRowChunks;
  static constexpr int kMostCopies = CeilDiv(kTokens, kRowsAtOnce);

  static __device__ uint32_t Lane() { return threadIdx.x; }

  // Of those that a warp copies at once.
  static __device__ int OwnRow() { return Lane() / kRowChunks; }
  static __device__ int OwnChunk() { return Lane() % kRowChunks; }

  static __device__ const Chunk* OwnChunkOf(const Input* row) {
    return reinterpret_cast<const Chunk*>(row) + OwnChunk();
  }

  __device__ int RowOf(int copy) const {
    return first_row_ + copy * row_step_ + OwnRow();
  }

  // Odd rows are swizzled, so that two tokens' lanes read different banks.
  __device__ Chunk& CopyIn(int slot, int copy) const {
    return slots_[slot].rows[RowOf(copy)][OwnChunk() ^ OwnRow() % 2];
  }

  template <typename Body>
  __device__ void ForEachOwnRow(Body body) const {
#pragma unroll
    for (int i = 0; i < kMostCopies; ++i) {
      if (first_row_ + i * row_step_ >= tokens_) return;
      body(i);
    }
  }

  Slot* const slots_;
  const int tokens_;
  const int depth_;  // From the lane's chunk on.
  const int first_row_;
  const int row_step_;
  const int64_t input_step_;
  const Chunk* input_;
  const Chunk* const norm_weight_;
  float squares_[kMostCopies] = {};
};

}  // namespace infini::ops::nvidia::thin

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_TOKEN_RING_CUH_
