// A warp's ring of a packed weight's slices in shared memory, which it fills
// for itself with cp.async. A slice is 1 KB of each of two tiles, and their
// terms. A lane reads four rows, and every fourth block of channels.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_CODE_RING_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_CODE_RING_CUH_

#include <cstddef>

#include "native/nvidia/product/packed/decoder.cuh"
#include "native/nvidia/product/thin/stream_plan.h"
#include "native/nvidia/ptx/cache.cuh"
#include "native/nvidia/ptx/pinned.cuh"

namespace infini::ops::nvidia::thin {

template <typename D>
class CodeRing {
 public:
  using Input = typename D::Input;

  static constexpr int kSliceDepth = SliceDepthOf(D::kBits);
  static constexpr int kLaneBlocks = kSliceDepth / kCodeBlock / 4;
  static constexpr int kBlockWords = kCodeBlock * D::kBits / 32;
  static constexpr int kSpans = kSliceDepth / D::kSpan;
  // As its spans divide the depth.
  static constexpr bool kHasWholeSlices = kSpans == 1;
  static_assert(kSpans == 1 || D::kSpan == kCodeBlock);

  struct alignas(128) Slot {
    uint4 codes[2][64];
    char scales[kSpans * kStreamRows * D::kMostScaleBytes];
    char zero_points[D::kIsInteger ? kSpans * kStreamRows : 16];
  };

  // A lane's part of a slice. A word's vector holds its four rows.
  struct Part {
    uint4 words[kLaneBlocks][kBlockWords];
    typename D::StoredTerms terms[kSpans == 1 ? 1 : kLaneBlocks][2];
  };

  // The weight has `depth` channels.
  __device__ CodeRing(const PackedTiles& tiles, int2 own_tiles, int depth,
                      uint64_t policy, const void* slots)
      : tiles_(tiles),
        depth_(depth),
        policy_(policy),
        slots_(static_cast<const Slot*>(slots)),
        to_(ptx::Pinned(ptx::SharedAddress(slots) + Lane() * kChunkBytes)),
        swizzle_(ptx::Pinned(SwizzleOf(Lane()) * kChunkBytes)),
        codes_{CodesOf(own_tiles.x), CodesOf(own_tiles.y)},
        scales_(tiles, tiles.is_by_channel ? nullptr : tiles.scales.floats.data,
                D::kTakesAnyFloats ? tiles.scale_bytes : D::kMostScaleBytes,
                own_tiles),
        zero_points_(tiles, tiles.zero_points, 1, own_tiles) {
    const uint32_t chunk = Lane() % 4 * kBlockChunks + Lane() / 4 % 4;
    own_codes_ = ptx::Pinned(ptx::SharedAddress(slots) +
                             (Lane() / 16 * 64 + (chunk ^ SwizzleOf(chunk))) *
                                 kChunkBytes);
  }

  // Starts on the slice at `depth`, if it `acts`. Past the weight's end it gets
  // zeros.
  __device__ void Fill(bool acts, int slot, uint32_t depth) const {
    const uint32_t to = to_ + slot * sizeof(Slot);
#pragma unroll
    for (uint32_t i = 0; i < 4; ++i) {
      const uint32_t first = i % 2 * 32;
      ptx::CopyOrClear16If(
          acts, to, swizzle_ ^ SwizzleOf(first) * kChunkBytes, i * kCopyBytes,
          codes_[i / 2] + depth / (8 / D::kBits) + first,
          Exists(depth + (first + Lane()) / kBlockChunks * kCodeBlock),
          policy_);
    }
    FillTerms<sizeof(Slot::scales)>(acts, to + offsetof(Slot, scales), scales_,
                                    depth);
    if (D::kIsInteger) {
      FillTerms<sizeof(Slot::zero_points)>(
          acts, to + offsetof(Slot, zero_points), zero_points_, depth);
    }
  }

  __device__ Part Read(int slot) const {
    const Slot& from = slots_[slot];
    const uint32_t own_codes = own_codes_ + slot * sizeof(Slot);
    Part part;
#pragma unroll
    for (int block = 0; block < kLaneBlocks; ++block) {
#pragma unroll
      for (int word = 0; word < kBlockWords; ++word) {
        part.words[block][word] =
            ptx::LoadShared((own_codes ^ word % 2 * 4 * kChunkBytes) +
                            (block * 32 + word / 2 * 8) * kChunkBytes);
      }
      if (kSpans == 1 && block > 0) continue;
      const int span = (block * 4 + Lane() % 4) % kSpans;
#pragma unroll
      for (int pair = 0; pair < 2; ++pair) {
        part.terms[block][pair] =
            D::Load(tiles_, from.scales, from.zero_points,
                    span * (kStreamRows / 2) + Lane() / 4 * 2 + pair);
      }
    }
    return part;
  }

 private:
  static constexpr int kBlockChunks = 4 * kBlockWords;
  static constexpr int kCopyBytes = 32 * kChunkBytes;  // Of a warp.

  // Where a lane copies terms from. A tile's for one group take `size` chunks,
  // and each span gets its group's.
  struct TermSource {
    __device__ TermSource(const PackedTiles& tiles, const void* terms, int size,
                          int2 own_tiles)
        : size(size),
          span(ptx::Pinned(terms == nullptr ? kSpans : Lane() / 2 >> size / 2)),
          first(ptx::PinnedGlobal(
              static_cast<const uint4*>(terms) + (Lane() & (size - 1)) +
              int64_t{(Lane() & size) != 0 ? own_tiles.y : own_tiles.x} *
                  tiles.groups * size)) {}

    uint32_t size;
    uint32_t span;
    const uint4* first;
  };

  static __device__ uint32_t Lane() { return threadIdx.x; }

  // So that the four lanes of a row read different banks.
  static __device__ uint32_t SwizzleOf(uint32_t chunk) {
    return chunk / kBlockChunks % 4 * 2;
  }

  __device__ bool Exists(uint32_t place) const {
    return kHasWholeSlices || place < depth_;
  }

  __device__ const uint4* CodesOf(int tile) const {
    return ptx::PinnedGlobal(reinterpret_cast<const uint4*>(tiles_.codes) +
                             int64_t{tile} * tiles_.row_bytes + Lane());
  }

  template <int kBytes>
  __device__ void FillTerms(bool acts, uint32_t to, const TermSource& from,
                            uint32_t depth) const {
#pragma unroll
    for (int i = 0; i < CeilDiv(kBytes, kCopyBytes); ++i) {
      const uint32_t span = from.span + i * (16 >> from.size / 2);
      const uint32_t place = depth + (kSpans == 1 ? 0 : span * D::kSpan);
      const uint32_t chunk = tiles_.GroupOf(place) * from.size;
      ptx::CopyOrClear16If(acts && span < kSpans, to + i * kCopyBytes,
                           from.first + chunk, Exists(place));
    }
  }

  const PackedTiles& tiles_;
  const uint32_t depth_;
  const uint64_t policy_;
  const Slot* const slots_;
  const uint32_t to_;
  const uint32_t swizzle_;
  const uint4* const codes_[2];
  const TermSource scales_;
  const TermSource zero_points_;
  uint32_t own_codes_;  // The first that the lane reads.
};

}  // namespace infini::ops::nvidia::thin

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_CODE_RING_CUH_
