// A consumer warp's side of the format for a packed weight. It decodes one tile
// into wgmma's register operand, a batch while the one before multiplies.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_PACKED_READER_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_PACKED_READER_CUH_

#include "native/nvidia/product/sm90/packed_stage.h"
#include "native/nvidia/ptx/pinned.cuh"
#include "native/nvidia/ptx/wgmma.cuh"

namespace infini::ops::nvidia::sm90 {

template <typename D>
class PackedReader {
 public:
  __device__ PackedReader(const PackedTiles& tiles, const PackedStage& stage)
      : tiles_(tiles), stage_(stage) {
    const uint32_t tile = threadIdx.x / 32;
    const uint32_t pair = threadIdx.x % 32 / 4;
    const uint32_t word = threadIdx.x % 4 / 2;
    first_code_ = ptx::Pinned(tile * stage.tile_bytes +
                              (word * kTilePairs + pair) * sizeof(uint2));
    first_pair_ = ptx::Pinned(tile * stage.groups * kTilePairs + pair);
    own_bytes_ = ptx::Pinned((D::kTakesNibbles ? 0x1100 : 0x5410) +
                             threadIdx.x % 2 * 0x2222);
  }

  // Starts on the slice at `depth`, and calls `free_earlier` as soon as the
  // products of the slice before have ended. The caller must then wait until at
  // most one group of products runs.
  template <int kTokens, typename Free>
  __device__ __forceinline__ void StartProducts(float (&sums)[kTokens / 8][4],
                                                const char* stage, int depth,
                                                ptx::SharedMatrix tokens,
                                                bool adds,
                                                Free free_earlier) const {
    constexpr int kBlocks = 4 * PackedStage::StripsFor(kTokens);
    constexpr int kBatch = kBlocks / 2;
    typename D::Terms terms;
#pragma unroll
    for (int first = 0; first < kBlocks; first += kBatch) {
      uint2 codes[kBatch][kLaneWords];
      LoadCodes(codes, stage, first);
      if (first > 0) {
        // The registers of the batch before last are then free too.
        ptx::WaitForProducts<1>();
        free_earlier();
      }
      uint32_t weights[kBatch][4];
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        const int place = (first + i) * kCodeBlock;
        if (place % D::kSpan == 0) terms = TermsAt(stage, depth, place);
        DecodeBlock(codes[i], terms, weights[i]);
      }
#pragma unroll
      for (int i = 0; i < 4 * kBatch; ++i) ptx::Pin(weights[i / 4][i % 4]);
      ptx::BeginProducts();
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        const int block = first + i;
        ptx::StartProduct<typename D::Input, kTokens>(
            sums, weights[i],
            tokens.At(block / 4 * kTokens * kSwizzledBytes + block % 4 * 32),
            adds || block > 0);
      }
      ptx::EndProducts();
    }
  }

  // A lane's weights in one strip of a slice, for a loop of the caller's own.
  struct Strip {
    uint32_t weights[4][4];
  };

  // A tall stage has several `part`s, in each of which the warp has a tile.
  __device__ __forceinline__ Strip DecodeStrip(const char* stage, int depth,
                                               int strip, int part) const {
    constexpr int kPartTiles = kMostRows / kTileHeight;
    uint2 codes[4][kLaneWords];
    LoadCodes(codes, stage + part * kPartTiles * stage_.tile_bytes, 4 * strip);
    Strip decoded;
    typename D::Terms terms;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int place = (4 * strip + i) * kCodeBlock;
      if (i == 0 || place % D::kSpan == 0)
        terms = TermsAt(stage, depth, place / D::kSpan * D::kSpan,
                        part * kPartTiles * stage_.groups);
      DecodeBlock(codes[i], terms, decoded.weights[i]);
    }
#pragma unroll
    for (int i = 0; i < 16; ++i) ptx::Pin(decoded.weights[i / 4][i % 4]);
    return decoded;
  }

  // With the tokens' strip that starts at `offset`.
  template <int kTokens>
  static __device__ __forceinline__ void StartStrip(float (*sums)[4],
                                                    const Strip& strip,
                                                    ptx::SharedMatrix tokens,
                                                    int offset) {
    ptx::BeginProducts();
#pragma unroll
    for (int i = 0; i < 4; ++i)
      ptx::StartProduct<typename D::Input, kTokens>(
          sums, strip.weights[i], tokens.At(offset + i * 32), true);
    ptx::EndProducts();
  }

 private:
  static constexpr int kTilePairs = kTileHeight / 2;
  // A lane reads every other word of a block, for two rows.
  static constexpr int kLaneWords = kCodeBlock * D::kBits / 32 / 2;

  template <int kBlocks>
  __device__ void LoadCodes(uint2 (&codes)[kBlocks][kLaneWords],
                            const char* tiles, int first_block) const {
    const auto* const words =
        reinterpret_cast<const uint2*>(tiles + first_code_);
#pragma unroll
    for (int i = 0; i < kBlocks * kLaneWords; ++i)
      codes[i / kLaneWords][i % kLaneWords] =
          words[(first_block * kLaneWords + i) * 2 * kTilePairs];
  }

  __device__ void DecodeBlock(const uint2 (&words)[kLaneWords],
                              const typename D::Terms& terms,
                              uint32_t (&weights)[4]) const {
#pragma unroll
    for (int i = 0; i < 4; ++i) weights[i] = Decode(words, i / 2, terms, i % 2);
  }

  __device__ typename D::Terms TermsAt(const char* stage, int depth, int place,
                                       int first_group = 0) const {
    const int group =
        first_group + tiles_.GroupOf(depth + place) - tiles_.GroupOf(depth);
    return D::Convert(tiles_, D::Load(tiles_, stage + stage_.scales,
                                      stage + stage_.zero_points,
                                      first_pair_ + group * kTilePairs));
  }

  // The lane's two weights of a `row`, in one `half` of a block's channels.
  __device__ uint32_t Decode(const uint2 (&words)[kLaneWords], int half,
                             const typename D::Terms& terms, int row) const {
    if constexpr (D::kTakesNibbles) {
      const uint32_t word = row == 0 ? words[0].x : words[0].y;
      return D::Decode(ptx::Permute(word, 0, own_bytes_), half, terms, row);
    } else {
      const uint32_t rows = UnpackQuad(D::kBits, 2 * half, [&](int word) {
        return ptx::Permute(words[word / 2].x, words[word / 2].y, own_bytes_);
      });
      return D::Decode(rows, row, terms, row);
    }
  }

  const PackedTiles& tiles_;
  const PackedStage& stage_;
  uint32_t first_code_;  // In a stage.
  uint32_t first_pair_;  // Of terms.
  uint32_t own_bytes_;   // Selects the lane's, from its rows' words.
};

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_PACKED_READER_CUH_
