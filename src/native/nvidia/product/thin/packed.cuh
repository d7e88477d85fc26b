// The thin skeleton's format for a packed weight. A group of rows is a tile,
// and a lane takes one span of two of them at a time, with its own terms.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_PACKED_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_PACKED_CUH_

#include "native/nvidia/product/norm.cuh"
#include "native/nvidia/product/packed/decoder.cuh"
#include "native/nvidia/ptx/cache.cuh"
#include "native/nvidia/ptx/mma.cuh"

namespace infini::ops::nvidia::thin {

template <typename D>
struct Packed {
  using Input = typename D::Input;
  using Sum = float;

  static constexpr int kLaneRows = 2;
  static constexpr int kChunks = D::kSpan / 8;
  static constexpr int kWords = D::kSpan * D::kBits / 32;
  static constexpr int kTilePairs = kTileHeight / kLaneRows;

  struct Row {
    int first;
    const uint2* codes;
    int first_terms;  // In pairs.
    float factors[kLaneRows];
  };

  struct Piece {
    uint2 words[kWords];
    typename D::StoredTerms terms;
  };

  __device__ Row RowAt(int row) const {
    const int tile = row / kTileHeight;
    const int pair = row % kTileHeight / kLaneRows;
    return {row & -kLaneRows,
            reinterpret_cast<const uint2*>(
                tiles.codes + int64_t{tile} * kTileHeight * tiles.row_bytes) +
                pair,
            tile * kTilePairs * tiles.groups + pair};
  }

  __device__ Piece Load(const Row& row, uint32_t depth, uint64_t policy) const {
    Piece piece;
    const uint2* const words = row.codes + depth * D::kBits / 32 * kTilePairs;
#pragma unroll
    for (int i = 0; i < kWords; ++i)
      piece.words[i] = ptx::LoadHalfPastL1(words + i * kTilePairs, policy);
    piece.terms = D::Load(tiles, tiles.scales.floats.data, tiles.zero_points,
                          row.first_terms + tiles.GroupOf(depth) * kTilePairs);
    if (ahead > 0 && depth + ahead < tiles.groups * tiles.group_size)
      cuda::PrefetchLine(words + (ahead * D::kBits / 32 + threadIdx.x % 32 / 4 % kWords) * kTilePairs);
    return piece;
  }

  __device__ void FetchFactors(Row& row) const {
#pragma unroll
    for (int i = 0; i < kLaneRows; ++i)
      row.factors[i] = tiles.FactorOf(row.first + i);
  }

  // The tile is mma's left factor, and a group of tokens its right one. A
  // product's terms may come in any order, so each takes a quad from a lane.
  template <int kTokenGroups>
  __device__ void MultiplyAdd(float (*sums)[4],
                              const Chunk (*inputs)[kTokenGroups],
                              const Piece& piece) const {
    const typename D::Terms terms = D::Convert(tiles, piece.terms);
#pragma unroll
    for (int quad = 0; quad < D::kSpan / 4; ++quad) {
      uint32_t weights[4];
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const uint32_t codes = UnpackQuad(D::kBits, quad, [&](int word) {
          return i % 2 == 0 ? piece.words[word].x : piece.words[word].y;
        });
        weights[i] = D::Decode(codes, i / 2, terms, i % 2);
      }
#pragma unroll
      for (int j = 0; j < kTokenGroups; ++j) {
        const Chunk& chunk = inputs[quad / 2][j];
        ptx::MultiplyAdd<Input>(sums[j], weights,
                                quad % 2 == 0 ? chunk.x : chunk.z,
                                quad % 2 == 0 ? chunk.y : chunk.w);
      }
    }
  }

  template <typename Visitor>
  static __device__ void ForEachSum(const float (*sums)[4], const Row& row,
                                    int token_group, Visitor visitor) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      visitor(threadIdx.x % 4 * 2 + i % 2, threadIdx.x % 32 / 4 * 2 + i / 2,
              sums[token_group][i] * row.factors[i / 2]);
    }
  }

  PackedTiles tiles;
  int ahead;
};

}  // namespace infini::ops::nvidia::thin

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_PACKED_CUH_
