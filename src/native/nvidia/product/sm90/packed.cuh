// The Hopper skeleton's format for a packed weight. A stage holds each tile's
// codes, then their scales, then their zero points. A warp decodes one tile
// into wgmma's register operand, a batch while the one before multiplies.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_PACKED_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_PACKED_CUH_

#include "native/nvidia/product/packed/decoder.cuh"
#include "native/nvidia/product/sm90/packed_stage.h"
#include "native/nvidia/ptx/tma.cuh"
#include "native/nvidia/ptx/wgmma.cuh"

namespace infini::ops::nvidia::sm90 {

template <typename T>
class Packed {
 public:
  using Input = T;
  using Sum = float;

  static constexpr bool kDecodes = true;

  static constexpr int BlocksAtOnce(int tokens) {
    return PackedStage::BlocksAtOnce(tokens);
  }

  static constexpr int StripsFor(int tokens) {
    return PackedStage::StripsFor(tokens);
  }

  Packed(const Factors& factors, const PackedTiles& tiles, const Tiling& tiling)
      : tiles_(tiles), stage_(tiles, tiling.tokens, tiling.rows) {
    const int parts = factors.gated ? 2 : 1;
    const auto height = static_cast<int>(factors.outputs() / kTileHeight);
    // With a gate, the later half of a stage's tiles are the earlier half's
    // partners.
    const auto map_of = [&](void* data, int size, int width, int box) {
      const MapDim unused{1, 16, 1};
      return MapOf(data, size,
                   {{width, 1, box},
                    {height, width, tiling.rows / kTileHeight / parts},
                    {parts, int64_t{height} * width, parts},
                    unused},
                   CU_TENSOR_MAP_SWIZZLE_NONE);
    };
    // A box has at most 256 elements across, so the codes' are wide.
    codes_ = map_of(tiles.codes, 8, tiles.row_bytes * kTileHeight / 8,
                    stage_.tile_bytes / 8);
    const auto map_of_terms = [&](void* data, int size) {
      return map_of(data, size, tiles.groups * kTileHeight,
                    stage_.groups * kTileHeight);
    };
    if (!tiles.is_by_channel) {
      scales_ = map_of_terms(const_cast<void*>(tiles.scales.floats.data),
                             tiles.scale_bytes);
    }
    if (tiles.zero_points != nullptr)
      zero_points_ = map_of_terms(tiles.zero_points, 1);
  }

  __device__ int StageBytes(int /*rows*/) const { return stage_.bytes; }
  __device__ int LoadedBytes(int /*rows*/) const { return stage_.loaded_bytes; }

  __device__ void PrefetchMaps() const {
    ptx::PrefetchMap(codes_);
    if (!tiles_.is_by_channel) ptx::PrefetchMap(scales_);
    if (tiles_.zero_points != nullptr) ptx::PrefetchMap(zero_points_);
  }

  __device__ void Load(char* to, int output, int depth, ptx::Barrier& full,
                       uint64_t policy) const {
    const int tile = output / kTileHeight;
    const int word = depth * BitsOf(tiles_.type) / 32;
    ptx::LoadBox(to, codes_, {word * kTileHeight / 2, tile, 0, 0}, full,
                 policy);
    const int4 terms{tiles_.GroupOf(depth) * kTileHeight, tile, 0, 0};
    // The next slices' terms are in the same lines.
    const uint64_t kept = ptx::CachePolicy(false);
    if (!tiles_.is_by_channel)
      ptx::LoadBox(to + stage_.scales, scales_, terms, full, kept);
    if (tiles_.zero_points != nullptr)
      ptx::LoadBox(to + stage_.zero_points, zero_points_, terms, full, kept);
  }

  __device__ float FactorOf(int row) const { return tiles_.FactorOf(row); }

  // The formats share a kernel, since its end takes long to compile.
  template <typename Body>
  __device__ __forceinline__ void WithDecoder(Body body) const {
    using C = CodeType;
    VisitDecoder<
        Decoder<T, C::kInt4, 128, T>, Decoder<T, C::kInt4, 128, OtherHalf<T>>,
        Decoder<T, C::kInt4, 32, T>, Decoder<T, C::kInt4, 32, OtherHalf<T>>,
        Decoder<T, C::kInt4, 128, AnyFloats>,
        Decoder<T, C::kInt4, 16, AnyFloats>,
        Decoder<T, C::kInt8, 128, AnyFloats>,
        Decoder<T, C::kInt8, 16, AnyFloats>,
        Decoder<T, C::kE4M3, 16, ByChannel>,
        Decoder<T, C::kE4M3, 16, AnyFloats>, Decoder<T, C::kE2M1, 32, uint8_t>,
        Decoder<T, C::kE2M1, 16, Float8E4M3>>(tiles_, body);
  }

  template <int kTokens, typename D>
  __device__ __forceinline__ void StartProducts(
      D, float (&sums)[kTokens / 8][4], const char* stage, int /*warpgroup*/,
      int depth, ptx::SharedMatrix tokens, bool adds) const {
    constexpr int kBlocks = 4 * StripsFor(kTokens);
    constexpr int kBatch = kBlocks / 2;
    const int tile = threadIdx.x / 32;
    const int pair = threadIdx.x % 32 / 4;
    const uint2* const words =
        reinterpret_cast<const uint2*>(stage) + pair +
        (tile * kBlocks * D::kBits / 2 + threadIdx.x % 4 / 2) * kTilePairs;
    typename D::Terms terms;
#pragma unroll
    for (int first = 0; first < kBlocks; first += kBatch) {
      uint32_t quads[kBatch][2];
#pragma unroll
      for (int i = 0; i < kBatch; ++i)
        LoadQuads<D::kBits>(words, first + i, quads[i]);
      // The registers of the batch before last are then free.
      if (first > 0) ptx::WaitForProducts<1>();
      uint32_t weights[kBatch][4];
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        const int place = (first + i) * kCodeBlock;
        if (place % D::kSpan == 0) {
          const int group = tile * stage_.groups +
                            tiles_.GroupOf(depth + place) -
                            tiles_.GroupOf(depth);
          terms = D::Convert(tiles_, D::Load(tiles_, stage + stage_.scales,
                                             stage + stage_.zero_points,
                                             group * kTilePairs + pair));
        }
#pragma unroll
        for (int j = 0; j < 4; ++j)
          weights[i][j] = D::Decode(quads[i][j / 2], j % 2, terms, j % 2);
      }
#pragma unroll
      for (int i = 0; i < 4 * kBatch; ++i) ptx::Pin(weights[i / 4][i % 4]);
      ptx::BeginProducts();
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        const int block = first + i;
        ptx::StartProduct<T, kTokens>(
            sums, weights[i],
            tokens.At(block / 4 * kTokens * kSwizzledBytes + block % 4 * 32),
            adds || block > 0);
      }
      ptx::EndProducts();
    }
  }

 private:
  static constexpr int kTilePairs = kTileHeight / 2;

  // A lane's part of a block: two codes of each of its rows from the first 8
  // channels, and the same from the last.
  template <int kBits>
  static __device__ void LoadQuads(const uint2* words, int block,
                                   uint32_t (&quads)[2]) {
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      quads[i] = UnpackQuad(kBits, 2 * i, [&](int word) {
        const uint2 rows = words[(block * kBits / 2 + word) * kTilePairs];
        return __byte_perm(rows.x, rows.y,
                           threadIdx.x % 2 == 0 ? 0x5410 : 0x7632);
      });
    }
  }

  PackedTiles tiles_;
  PackedStage stage_;
  CUtensorMap codes_;
  CUtensorMap scales_{};
  CUtensorMap zero_points_{};
};

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_PACKED_CUH_
