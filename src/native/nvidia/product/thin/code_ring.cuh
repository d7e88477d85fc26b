// A warp's ring of a packed weight's slices in shared memory, which it fills
// for itself with cp.async. A slice is 1 KB of each of two tiles, and their
// terms. A lane reads four rows, and every fourth block of channels.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_CODE_RING_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_CODE_RING_CUH_

#include "native/nvidia/product/packed/decoder.cuh"
#include "native/nvidia/product/thin/stream_plan.h"
#include "native/nvidia/ptx/async_copy.cuh"
#include "native/nvidia/ptx/cache.cuh"

namespace infini::ops::nvidia::thin {

template <typename D>
class CodeRing {
 public:
  static constexpr int kSliceDepth = SliceDepthOf(D::kBits);
  static constexpr int kLaneBlocks = kSliceDepth / kCodeBlock / 4;
  static constexpr int kBlockWords = kCodeBlock * D::kBits / 32;
  static constexpr int kSpans = kSliceDepth / D::kSpan;
  static_assert(kSpans == 1 || D::kSpan == kCodeBlock);

  struct alignas(128) Slot {
    uint4 codes[2][64];
    char scales[kSpans * kWarpRows * D::kMostScaleBytes];
    char zero_points[D::kIsInteger ? kSpans * kWarpRows : 16];
  };

  // A lane's part of a slice. A word's vector holds its four rows.
  struct Part {
    uint4 words[kLaneBlocks][kBlockWords];
    typename D::StoredTerms terms[kSpans == 1 ? 1 : kLaneBlocks][2];
  };

  // The weight has `depth` channels.
  __device__ CodeRing(const PackedTiles& tiles, int2 own_tiles, int depth,
                      uint64_t policy, void* slots)
      : tiles_(tiles),
        depth_(depth),
        policy_(policy),
        slots_(static_cast<Slot*>(slots)),
        codes_{CodesOf(own_tiles.x), CodesOf(own_tiles.y)},
        scales_(tiles, tiles.is_by_channel ? nullptr : tiles.scales.floats.data,
                D::kTakesAnyFloats ? tiles.scale_bytes : D::kMostScaleBytes,
                own_tiles),
        zero_points_(tiles, tiles.zero_points, 1, own_tiles) {}

  // Starts on the slice at `depth`. Past the weight's end it gets zeros.
  __device__ void Fill(int slot, uint32_t depth) const {
    Slot& to = slots_[slot];
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const uint32_t chunk = i % 2 * 32 + Lane();
      ptx::CopyOrClear16(ptx::SharedAddress(&to.codes[i / 2][chunk]), 16 * SwizzleOf(chunk),
                  codes_[i / 2] + depth / (8 / D::kBits) + i % 2 * 32,
                  Exists(depth + chunk / kBlockChunks * kCodeBlock), policy_);
    }
    FillTerms(to.scales, scales_, depth);
    if (D::kIsInteger) FillTerms(to.zero_points, zero_points_, depth);
  }

  __device__ Part Read(int slot) const {
    const Slot& from = slots_[slot];
    Part part;
#pragma unroll
    for (int block = 0; block < kLaneBlocks; ++block) {
      const int own = block * 4 + Lane() % 4;
#pragma unroll
      for (int word = 0; word < kBlockWords; ++word) {
        part.words[block][word] =
            (from.codes[0] + (own_chunk_ ^ word % 2 * 4))[block * 32 + word / 2 * 8];
      }
      if (kSpans == 1 && block > 0) continue;
#pragma unroll
      for (int pair = 0; pair < 2; ++pair) {
        part.terms[block][pair] =
            D::Load(tiles_, from.scales, from.zero_points,
                    own % kSpans * (kWarpRows / 2) + Lane() / 4 * 2 + pair);
      }
    }
    return part;
  }

 private:
  static constexpr int kBlockChunks = 4 * kBlockWords;

  static __device__ uint32_t Lane() { return threadIdx.x; }

  // A weight whose spans are slices has whole ones.
  __device__ bool Exists(uint32_t place) const {
    return kSpans == 1 || place < depth_;
  }

  // So that the four lanes of a row read different banks.
  static __device__ uint32_t SwizzleOf(uint32_t chunk) {
    return chunk / kBlockChunks % 4 * 2;
  }

  // Where a lane copies terms from. A tile's for one group take `size` chunks,
  // and each span gets its group's.
  struct TermSource {
    __device__ TermSource(const PackedTiles& tiles, const void* terms, int size,
                          int2 own_tiles)
        : size(size),
          span(terms == nullptr ? kSpans : Lane() / 2 >> size / 2),
          first(static_cast<const uint4*>(terms) + (Lane() & size - 1) +
                (Lane() & size ? own_tiles.y : own_tiles.x) * tiles.groups * size) {
      ptx::Pin(first);
    }

    int size;
    int span;
    const uint4* first;
  };

  __device__ const uint4* CodesOf(int tile) const {
    const uint4* codes = reinterpret_cast<const uint4*>(tiles_.codes) +
           int64_t{tile} * tiles_.row_bytes + Lane();
    ptx::Pin(codes);
    return codes;
  }

  template <int kBytes>
  __device__ void FillTerms(char (&to)[kBytes], const TermSource& from,
                            uint32_t depth) const {
#pragma unroll
    for (int i = 0; i < CeilDiv(kBytes, 32 * 16); ++i) {
      const int span = from.span + i * (16 >> from.size / 2);
      const uint32_t place = depth + (kSpans == 1 ? 0 : span * D::kSpan);
      const uint4* const source = from.first + static_cast<uint32_t>(tiles_.GroupOf(place) * from.size);
      if (span < kSpans)
        ptx::CopyOrClear16(ptx::SharedAddress(to + (i * 32 + Lane()) * 16), source, Exists(place));
    }
  }

  const PackedTiles& tiles_;
  const int depth_;
  const uint64_t policy_;
  Slot* const slots_;
  const uint4* const codes_[2];
  const TermSource scales_;
  const TermSource zero_points_;
  // The first that the lane reads.
  const uint32_t own_chunk_ = Lane() / 16 * 64 + Lane() % 4 * kBlockChunks + (Lane() / 4 % 4 ^ Lane() % 4 * 2);
};

}  // namespace infini::ops::nvidia::thin

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_CODE_RING_CUH_
