// A ring of the tokens' slices in shared memory, each after a norm's weights.
// The warps of one split share it, and each copies some of its rows. Plain loads
// would wait in the L1 cache's queue behind the codes.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_TOKEN_RING_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_TOKEN_RING_CUH_

#include "native/nvidia/product/norm.cuh"
#include "native/nvidia/product/thin/shape.h"
#include "native/nvidia/ptx/pinned.cuh"

namespace infini::ops::nvidia::thin {

template <typename Codes, int kTokenGroups, bool kNorms>
class TokenRing {
 public:
  using Input = typename Codes::Input;

  static constexpr int kRowBytes = Codes::kSliceDepth * sizeof(Input);

  static constexpr int SlotBytesFor(int tokens) {
    return (kNorms + Min(tokens, kTokenGroups * kGroupSize)) * kRowBytes;
  }

  // For the warp of a `team`. `slots` is a shared address.
  template <typename Task>
  __device__ TokenRing(const Task& task, int first_token, int team, int teams,
                       uint32_t slots)
      : slot_bytes_(SlotBytesFor(task.tokens)),
        depth_(task.depth - OwnChunk() * kChunkDepth),
        copy_step_(kCopyRows * task.input_stride),
        input_(ptx::PinnedGlobal(task.input +
                                 (first_token + OwnRow()) * task.input_stride +
                                 OwnChunk() * kChunkDepth)),
        norm_weight_(kNorms ? ptx::PinnedGlobal(task.norm_weight +
                                                OwnChunk() * kChunkDepth)
                            : nullptr),
        to_(ptx::Pinned(slots + OffsetOf(OwnRow(), OwnChunk()))) {
    const int tokens = Min(task.tokens - first_token, kTokenGroups * kGroupSize);
    uint32_t copies = kNorms && team == teams - 1 && OwnRow() == 0 ? kNormBit : 0;
#pragma unroll 1
    for (int i = team; i * kCopyRows + OwnRow() < tokens; i += teams)
      copies |= 1 << i;
    copies_ = ptx::Pinned(copies);
    const int chunk = Lane() % 4 * 2;
    if (kNorms) own_norm_ = ptx::Pinned(slots + chunk * kChunkBytes);
    // A lane without a token gets the last.
#pragma unroll
    for (int i = 0; i < kTokenGroups; ++i) {
      const int token = Min(i * kGroupSize + Lane() / 4, tokens - 1);
      own_tokens_[i] = ptx::Pinned(slots + OffsetOf(token, chunk));
    }
  }

  // Starts on the slice at `depth`, if it `acts`. Past the end it gets zeros.
  __device__ void Fill(bool acts, int slot, uint32_t depth) const {
    const auto copy = [&](uint32_t bit, int row, const Input* from) {
#pragma unroll
      for (int place = 0; place < Codes::kSliceDepth; place += kLineDepth) {
        ptx::CopyOrClear16If(
            acts && (copies_ & bit) != 0,
            to_ + slot * slot_bytes_ + row * kRowBytes + place * sizeof(Input),
            from + place,
            Codes::kHasWholeSlices || static_cast<int>(depth) + place < depth_);
      }
    };
    const Input* from = input_ + depth;
#pragma unroll
    for (int i = 0; i < kCopies; ++i, from += copy_step_)
      copy(1 << i, i * kCopyRows, from);
    if (kNorms) copy(kNormBit, -1, norm_weight_ + depth);
  }

  // Half of one of a lane's blocks of channels.
  __device__ Chunk Read(int slot, int group, int block, int half) const {
    const uint32_t own = own_tokens_[group] + slot * slot_bytes_;
    return ptx::LoadShared((own ^ half * kChunkBytes) + block * kLineChunks * kChunkBytes);
  }

  __device__ Chunk ReadNorm(int slot, int block, int half) const {
    return ptx::LoadShared(own_norm_ + slot * slot_bytes_ + (block * kLineChunks + half) * kChunkBytes);
  }

 private:
  static constexpr int kChunkDepth = kChunkBytes / sizeof(Input);
  // A warp's copy takes a cache line of each of four rows.
  static constexpr int kLineChunks = 8;
  static constexpr int kLineDepth = kLineChunks * kChunkDepth;
  static constexpr int kCopyRows = 32 / kLineChunks;
  static constexpr int kCopies = kTokenGroups * kGroupSize / kCopyRows;
  static constexpr uint32_t kNormBit = 1 << kCopies;

  static __device__ int Lane() { return threadIdx.x; }
  static __device__ int OwnRow() { return threadIdx.x / kLineChunks; }
  static __device__ int OwnChunk() { return threadIdx.x % kLineChunks; }

  // Odd tokens are swizzled, so that two tokens' lanes read different banks.
  static __device__ uint32_t OffsetOf(uint32_t token, uint32_t chunk) {
    return (kNorms + token) * kRowBytes + (chunk ^ token % 2) * kChunkBytes;
  }

  const int slot_bytes_;
  const int depth_;  // From the lane's chunk on.
  const int64_t copy_step_;
  const Input* const input_;
  const Input* const norm_weight_;
  const uint32_t to_;
  uint32_t copies_;  // A bit for each that the lane takes part in.
  uint32_t own_norm_ = 0;
  uint32_t own_tokens_[kTokenGroups];
};

}  // namespace infini::ops::nvidia::thin

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_TOKEN_RING_CUH_
