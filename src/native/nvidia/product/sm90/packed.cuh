// The Hopper skeleton's format for a packed weight. A stage holds each tile's
// codes, then their scales, then their zero points.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_PACKED_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_PACKED_CUH_

#include "native/nvidia/product/packed/nibble_decoder.cuh"
#include "native/nvidia/product/sm90/packed_reader.cuh"
#include "native/nvidia/ptx/tma.cuh"

namespace infini::ops::nvidia::sm90 {

template <typename T>
class Packed {
 public:
  using Input = T;
  using Sum = float;

  static constexpr bool kDecodes = true;
  static constexpr bool kPromotes = false;
  static constexpr bool kIsByBlock = false;
  // Of a stage one strip deep: 8-bit codes, and terms for every 16 of them.
  static constexpr int kMostStripBytes = 11 << 10;

  static constexpr int BlocksAtOnce(int tokens) {
    return PackedStage::BlocksAtOnce(tokens);
  }

  static constexpr int StripsFor(int tokens) {
    return PackedStage::StripsFor(tokens);
  }

  // The parts of a stack of experts must be contiguous.
  Packed(const Factors& factors, const Tiling& tiling, const PackedTiles& tiles)
      : tiles_(tiles), stage_(tiles, tiling.tokens, tiling.rows) {
    const int parts = factors.gated ? 2 : 1;
    const auto height = static_cast<int>(factors.outputs() / kTileHeight);
    // With a gate, the later half of a stage's tiles are the earlier half's
    // partners.
    const auto map_of = [&](void* data, int size, int width, int box) {
      return MapOf(data, size,
                   {{width, 1, box},
                    {height, width, tiling.rows / kTileHeight / parts},
                    {parts, int64_t{height} * width, parts},
                    {factors.experts, int64_t{parts} * height * width, 1}},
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
    WithDecoder([&](auto decoder) { sum_factor_ = decoder.kSumFactor; });
  }

  __device__ int StageBytes(int /*rows*/) const { return stage_.bytes; }
  __device__ int LoadedBytes(int /*rows*/) const { return stage_.loaded_bytes; }

  __device__ void PrefetchMaps() const {
    ptx::PrefetchMap(codes_);
    if (!tiles_.is_by_channel) ptx::PrefetchMap(scales_);
    if (tiles_.zero_points != nullptr) ptx::PrefetchMap(zero_points_);
  }

  template <typename... Policy>
  __device__ void Load(char* to, SliceCorner at, ptx::Barrier& full,
                       Policy... policy) const {
    const int tile = at.output / kTileHeight;
    const int word = at.depth * BitsOf(tiles_.type) / 32;
    ptx::LoadBox(to, codes_, {word * kTileHeight / 2, tile, 0, at.expert}, full,
                 policy...);
    const int4 terms{tiles_.GroupOf(at.depth) * kTileHeight, tile, 0,
                     at.expert};
    // The next slices' terms are in the same lines.
    const uint64_t kept = ptx::CachePolicy(false);
    if (!tiles_.is_by_channel)
      ptx::LoadBox(to + stage_.scales, scales_, terms, full, kept);
    if (tiles_.zero_points != nullptr)
      ptx::LoadBox(to + stage_.zero_points, zero_points_, terms, full, kept);
  }

  __device__ float FactorOf(int row) const {
    return tiles_.FactorOf(row) * sum_factor_;
  }

  // The formats share a kernel, since its end takes long to compile.
  template <typename Body>
  __device__ __forceinline__ void WithReader(Body body) const {
    WithDecoder([&](auto decoder) __attribute__((always_inline)) {
      body(PackedReader<decltype(decoder)>(tiles_, stage_));
    });
  }

 private:
  template <typename Visitor>
  INFINI_OPS_HOST_DEVICE void WithDecoder(Visitor visitor) const {
    using C = CodeType;
    constexpr bool kSymmetric = true;
    VisitDecoder<
        NibbleDecoder<T, 128, kSymmetric>, NibbleDecoder<T, 128, !kSymmetric>,
        NibbleDecoder<T, 32, kSymmetric>, NibbleDecoder<T, 32, !kSymmetric>,
        Decoder<T, C::kInt4, 128, OtherHalf<T>>,
        Decoder<T, C::kInt4, 32, OtherHalf<T>>,
        Decoder<T, C::kInt4, 128, AnyFloats>,
        Decoder<T, C::kInt4, 16, AnyFloats>,
        Decoder<T, C::kInt8, 128, AnyFloats>,
        Decoder<T, C::kInt8, 16, AnyFloats>,
        Decoder<T, C::kE4M3, 16, ByChannel>,
        Decoder<T, C::kE4M3, 128, AnyFloats>,
        Decoder<T, C::kE4M3, 16, AnyFloats>, Decoder<T, C::kE2M1, 32, uint8_t>,
        Decoder<T, C::kE2M1, 16, Float8E4M3>>(tiles_, visitor);
  }

  PackedTiles tiles_;
  PackedStage stage_;
  float sum_factor_ = 1;
  CUtensorMap codes_;
  CUtensorMap scales_{};
  CUtensorMap zero_points_{};
};

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_PACKED_CUH_
