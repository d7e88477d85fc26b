// A warp's slices of the tokens in shared memory. Plain loads would wait in the
// L1 cache's queue behind the codes.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_TOKEN_SLOTS_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_TOKEN_SLOTS_CUH_

#include "native/cuda/device/reduce.cuh"
#include "native/nvidia/product/norm.cuh"
#include "native/nvidia/product/thin/shape.h"
#include "native/nvidia/ptx/pinned.cuh"

namespace infini::ops::nvidia::thin {

template <typename Codes, int kTokenGroups>
class TokenSlots {
 public:
  using Input = typename Codes::Input;

  static constexpr int kRowBytes = Codes::kSliceDepth * sizeof(Input);

  // Half of one of a lane's blocks of channels.
  __device__ Chunk Read(int slot, int group, int block, int half) const {
    const uint32_t own = own_[group] + slot * slot_bytes_;
    return ptx::LoadShared((own ^ half * kChunkBytes) + block * kLineBytes);
  }

 protected:
  static constexpr int kChunkDepth = kChunkBytes / sizeof(Input);
  static constexpr int kLineBytes = 128;

  __device__ TokenSlots(int tokens, const void* slots)
      : slot_bytes_(tokens * kRowBytes) {
    // A lane without a token gets the last.
#pragma unroll
    for (int i = 0; i < kTokenGroups; ++i) {
      const int token = Min<int>(i * kGroupSize + threadIdx.x / 4, tokens - 1);
      own_[i] = ptx::Pinned(ptx::SharedAddress(slots) +
                            OffsetOf(token, threadIdx.x % 4 * 2));
    }
  }

  // Odd tokens are swizzled, so that two tokens' lanes read different banks.
  static __device__ uint32_t OffsetOf(uint32_t token, uint32_t chunk) {
    return token * kRowBytes + (chunk ^ token % 2) * kChunkBytes;
  }

  const int slot_bytes_;

 private:
  uint32_t own_[kTokenGroups];
};

// A ring, which is filled along with the codes'.
template <typename Codes, int kTokenGroups>
class TokenRing : public TokenSlots<Codes, kTokenGroups> {
  using Slots = TokenSlots<Codes, kTokenGroups>;
  using Input = typename Codes::Input;

 public:
  template <typename Task>
  __device__ TokenRing(const Task& task, int first_token, int tokens,
                       void* slots)
      : Slots(tokens, slots),
        rows_left_(ptx::Pinned(tokens - OwnRow())),
        depth_left_(task.depth - OwnChunk() * Slots::kChunkDepth),
        copy_step_(kCopyRows * task.input_stride),
        input_(ptx::PinnedGlobal(task.input +
                                 (first_token + OwnRow()) * task.input_stride +
                                 OwnChunk() * Slots::kChunkDepth)),
        to_(ptx::Pinned(ptx::SharedAddress(slots) +
                        Slots::OffsetOf(OwnRow(), OwnChunk()))) {}

  // Starts on the slice at `depth`, if it `acts`. Past the end it gets zeros.
  __device__ void Fill(bool acts, int slot, uint32_t depth) const {
    const uint32_t to = to_ + slot * this->slot_bytes_;
    const Input* from = input_ + depth;
#pragma unroll
    for (int row = 0; row < kTokenGroups * kGroupSize; row += kCopyRows) {
#pragma unroll
      for (int place = 0; place < Codes::kSliceDepth; place += kLineDepth) {
        ptx::CopyOrClear16If(
            acts && row < rows_left_,
            to + row * Slots::kRowBytes + place * sizeof(Input), from + place,
            Codes::kHasWholeSlices ||
                static_cast<int>(depth) + place < depth_left_);
      }
      from += copy_step_;
    }
  }

  // A warp's copy takes a cache line of each of four rows.
  static constexpr int kLineChunks = Slots::kLineBytes / kChunkBytes;
  static constexpr int kLineDepth = Slots::kLineBytes / sizeof(Input);
  static constexpr int kCopyRows = 32 / kLineChunks;

  static __device__ int OwnRow() { return threadIdx.x / kLineChunks; }

 private:
  static __device__ int OwnChunk() { return threadIdx.x % kLineChunks; }

  const int rows_left_;   // From the lane's on.
  const int depth_left_;  // The same.
  const int64_t copy_step_;
  const Input* const input_;
  const uint32_t to_;
};

// All the warp's slices, times a norm's weights. In the main loop, a norm would
// cost a fifth more instructions.
template <typename Codes>
class NormedTokens : public TokenSlots<Codes, 1> {
  using Slots = TokenSlots<Codes, 1>;
  using Input = typename Codes::Input;

 public:
  template <typename Task>
  __device__ NormedTokens(const Task& /*task*/, int /*first_token*/, int tokens,
                          void* slots)
      : Slots(tokens, slots),
        slots_(static_cast<char*>(slots)),
        lane_bits_(LaneBitsFor(tokens)) {}

  __device__ int OwnToken() const { return threadIdx.x >> lane_bits_; }
  __device__ int OwnRank() const {
    return threadIdx.x - (OwnToken() << lane_bits_);
  }

  // The norm's weights, unlike the tokens, are in no cache.
  template <typename Task>
  __device__ void Prefetch(const Task& task, int first, int step) const {
    const int place = first + threadIdx.x / 2 * step +
                      threadIdx.x % 2 * Codes::kSliceDepth / 2;
    if (place < task.depth) cuda::PrefetchLine(task.norm_weight + place);
  }

  // With the slices at `first`, `first + step` and so on. Returns the squares
  // of the lane's token in those.
  template <typename Task>
  __device__ float Fill(const Task& task, int first, int step) const {
    const auto slice_of = [&](uint32_t chunk) {
      return first + static_cast<int>(chunk / kRowChunks) * step;
    };
    const bool has_token = OwnToken() < task.tokens;
    const Input* const input = task.input + OwnToken() * task.input_stride;
    float squares = 0;
#pragma unroll 1
    for (uint32_t chunk = OwnRank(); has_token && slice_of(chunk) < task.depth;
         chunk += kBatch << lane_bits_) {
      Chunk inputs[kBatch] = {};
      Chunk weights[kBatch] = {};
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        const uint32_t own = chunk + (i << lane_bits_);
        const int place = slice_of(own) + own % kRowChunks * Slots::kChunkDepth;
        if (place >= task.depth) continue;
        inputs[i] = *reinterpret_cast<const Chunk*>(input + place);
        weights[i] = *reinterpret_cast<const Chunk*>(task.norm_weight + place);
      }
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        const uint32_t own = chunk + (i << lane_bits_);
        if (slice_of(own) >= task.depth) break;
        WeighForNorm<Input>(weights[i], inputs[i], squares);
        *reinterpret_cast<Chunk*>(
            slots_ + own / kRowChunks * this->slot_bytes_ +
            Slots::OffsetOf(OwnToken(), own % kRowChunks)) = inputs[i];
      }
    }
    return cuda::ReduceLanes(squares, 1 << lane_bits_, cuda::Plus());
  }

 private:
  static constexpr int kRowChunks = Slots::kRowBytes / kChunkBytes;
  static constexpr int kBatch = 4;  // Of loads in flight.

  // Each token has a power of two of the lanes.
  static __device__ int LaneBitsFor(int tokens) {
    return 5 - (32 - __clz(tokens - 1));
  }

  char* const slots_;
  const int lane_bits_;
};

}  // namespace infini::ops::nvidia::thin

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_TOKEN_SLOTS_CUH_
