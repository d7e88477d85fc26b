// Turns codes into the 16-bit weights that the tensor cores take, in registers.
// Each weight is rounded once. Codes are moved into a float's fields, since
// conversions are slow: 4-bit integers take 15 instructions for 8.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_PACKED_DECODER_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_PACKED_DECODER_CUH_

#include "native/cuda/vendor.h"
#include "native/nvidia/product/packed/tiles.h"
#include "native/nvidia/ptx/math.cuh"

namespace infini::ops::nvidia {

// Kinds of scales, beside their element types.
struct ByChannel {};  // They go into the sums.
struct AnyFloats {};  // Slower, but for all the float dtypes, and by channel.

template <typename T>
using OtherHalf =
    std::conditional_t<std::is_same_v<T, Float16>, BFloat16, Float16>;

// For weights of `kType`, whose groups are multiples of `kSpanSize` channels.
// With `kOnSums`, the caller applies the scales to each span's sums.
template <typename T, CodeType kType, int kSpanSize, typename Scale,
          bool kOnSums = false>
class Decoder {
 protected:
  static constexpr bool kIsFloat16 = std::is_same_v<T, Float16>;
  using Pair = std::conditional_t<kIsFloat16, __half2, __nv_bfloat162>;
  static constexpr float kMagic = kIsFloat16 ? 1024 : 128;  // Its ulp is 1.

  static __device__ Pair Both(float value) { return Pair(value, value); }

  static __device__ Pair OfRow(Pair rows, int row) {
    return row == 0 ? Pair(rows.x, rows.x) : Pair(rows.y, rows.y);
  }

 public:
  using Input = T;
  static constexpr int kBits = BitsOf(kType);
  static constexpr int kSpan = kSpanSize;
  static constexpr bool kScalesSums = kOnSums;
  static constexpr float kSumFactor = 1;
  static constexpr bool kTakesNibbles = false;
  static constexpr bool kTakesAnyFloats = std::is_same_v<Scale, AnyFloats>;
  static constexpr int kMostScaleBytes = kTakesAnyFloats ? 4 : sizeof(Scale);
  static constexpr bool kIsInteger =
      kType == CodeType::kInt4 || kType == CodeType::kInt8;

  // A group's terms for two neighbouring rows, as they were loaded.
  struct StoredTerms {
    uint2 scales;
    uint32_t zero_points;
  };

  struct Terms {
    Pair zeros;
    Pair scales;
    Pair rests;      // What the scales lost in rounding to `T`.
    float2 factors;  // Of the sums.
  };

  static __host__ __device__ bool Fits(const PackedTiles& tiles) {
    if (tiles.type != kType || tiles.group_size % kSpan != 0) return false;
    if constexpr (kTakesAnyFloats) {
      return true;
    } else if constexpr (kScaleIs<ByChannel>) {
      return tiles.is_by_channel;
    } else {
      return !tiles.is_by_channel &&
             tiles.scales.floats.dtype == kDataTypeOf<Scale>;
    }
  }

  static __device__ StoredTerms Load(const PackedTiles& tiles,
                                     const void* scales,
                                     const void* zero_points, int pair) {
    StoredTerms stored{};
    if constexpr (kTakesAnyFloats) {
      if (!tiles.is_by_channel && tiles.scale_bytes == 4)
        stored.scales = static_cast<const uint2*>(scales)[pair];
      if (!tiles.is_by_channel && tiles.scale_bytes == 2)
        stored.scales.x = static_cast<const uint32_t*>(scales)[pair];
    } else if constexpr (kIsOneOf<Scale, HalfTypes>) {
      stored.scales.x = static_cast<const uint32_t*>(scales)[pair];
    } else if constexpr (!kScaleIs<ByChannel>) {
      stored.scales.x = static_cast<const uint16_t*>(scales)[pair];
    }
    if (kIsInteger && tiles.zero_points != nullptr)
      stored.zero_points = static_cast<const uint16_t*>(zero_points)[pair];
    return stored;
  }

  static __device__ Terms Convert(const PackedTiles& tiles,
                                  const StoredTerms& stored) {
    Terms terms{};
    if constexpr (kIsInteger) terms.zeros = FromInt8(stored.zero_points, 0);
    if constexpr (kType == CodeType::kInt4)
      terms.zeros = __hadd2(terms.zeros, Both(kMagic + ExcessOf(kType)));
    const uint32_t bits = stored.scales.x;
    if constexpr (kScaleIs<T>) terms.scales = BitCast<Pair>(bits);
    if constexpr (kScaleIs<Float8E4M3>) terms.scales = FromE4M3(bits);
    if constexpr (kScaleIs<uint8_t>) terms.scales = FromUE8M0(bits);
    if constexpr (kScalesSums) terms.factors = FloatsOf(tiles, stored.scales);
    if constexpr (kHasRests) {
      const float2 given = FloatsOf(tiles, stored.scales);
      const float2 scales{given.x * kLift, given.y * kLift};
      terms.scales = Narrow(scales.x, scales.y);
      terms.rests = Narrow(scales.x - __low2float(terms.scales),
                           scales.y - __high2float(terms.scales));
    }
    return terms;
  }

  // The weights of one `half` of a quad, which are of the terms' `row`.
  static __device__ uint32_t Decode(uint32_t quad, int half, const Terms& terms,
                                    int row) {
    Pair weights = Widen(quad, half);
    if constexpr (kIsInteger)
      weights = __hsub2(weights, OfRow(terms.zeros, row));
    if constexpr (kLift > 1) weights = __hmul2(weights, Both(1 / kLift));
    if constexpr (kHasRests) {
      weights = __hfma2(weights, OfRow(terms.scales, row),
                        __hmul2(weights, OfRow(terms.rests, row)));
    } else if constexpr (!kScaleIs<ByChannel> && !kScalesSums) {
      weights = __hmul2(weights, OfRow(terms.scales, row));
    }
    return BitCast<uint32_t>(weights);
  }

  static __device__ uint32_t Times(uint32_t weights, float factor) {
    const auto pair = BitCast<Pair>(weights);
    return ptx::NarrowPair<T>(__low2float(pair) * factor,
                              __high2float(pair) * factor);
  }

 private:
  template <typename Kind>
  static constexpr bool kScaleIs = std::is_same_v<Scale, Kind>;
  static constexpr bool kHasRests =
      !kScalesSums && (kScaleIs<AnyFloats> || kScaleIs<OtherHalf<T>>);
  // Moves from the codes to their scale, which is so much smaller than the
  // weights that it could be subnormal in float16.
  static constexpr float kLift = !kHasRests || !kIsFloat16  ? 1
                                 : kType == CodeType::kE4M3 ? 256
                                 : kType == CodeType::kInt8 ? 64
                                                            : 1;

  static __device__ Pair Narrow(float first, float second) {
    return BitCast<Pair>(ptx::NarrowPair<T>(first, second));
  }

  // Two of a quad's bytes, each plus `kMagic`. PRMT takes one constant, so the
  // magic's upper byte is disguised to stay in a register.
  static __device__ Pair PlusMagic(uint32_t quad, int half) {
    const uint32_t upper = threadIdx.x << 8 | (kIsFloat16 ? 0x64 : 0x43);
    return BitCast<Pair>(__byte_perm(quad, upper, half == 0 ? 0x4140 : 0x4342));
  }

  // bfloat16 has room for 7 bits, so the sign's -128 comes apart.
  static __device__ Pair FromInt8(uint32_t quad, int half) {
    return __hsub2(PlusMagic(quad & InEachByte(127), half),
                   PlusMagic(quad & InEachByte(128), half));
  }

  static __device__ Pair FromE4M3(uint32_t bytes) {
    return BitCast<Pair>(ptx::WidenPair<T, Float8E4M3>(bytes));
  }

  // The bytes are bfloat16's exponents, but that 0 is subnormal and 255 is NaN.
  static __device__ Pair FromUE8M0(uint32_t bytes) {
    const auto powers =
        BitCast<__nv_bfloat162>(__byte_perm(bytes, 0, 0x4140) << 7);
    const auto exact = __hfma2(
        powers, {}, __hmax2(powers, BitCast<__nv_bfloat162>(0x00400040)));
    if constexpr (kIsFloat16) {
      return Narrow(__low2float(exact), __high2float(exact));
    } else {
      return exact;
    }
  }

  // The sign goes to the top, and the rest to the end of the exponent.
  static __device__ Pair FromE2M1(uint32_t quad, int half) {
    if constexpr (kIsFloat16) {
      const uint32_t bytes = 2 * quad + 14 * (quad & InEachByte(8));
      return __hmul2(
          BitCast<Pair>(__byte_perm(bytes, 0, half == 0 ? 0x1404 : 0x3424)),
          Both(0x1p14F));
    } else {
      const uint32_t codes = __byte_perm(quad, 0, half == 0 ? 0x4140 : 0x4342);
      return __hmul2(BitCast<Pair>(codes * (1 << 12 | 1 << 6) & 0x81c081c0),
                     Both(0x1p126F));
    }
  }

  // 4-bit integers keep their excess, and gain `kMagic`.
  static __device__ Pair Widen(uint32_t quad, int half) {
    if (kType == CodeType::kInt4) return PlusMagic(quad, half);
    if (kType == CodeType::kInt8) return FromInt8(quad, half);
    if (kType == CodeType::kE4M3) return FromE4M3(quad >> 16 * half);
    return FromE2M1(quad, half);
  }

  static __device__ float2 FloatsOf(const PackedTiles& tiles, uint2 scales) {
    DataType dtype = tiles.scales.floats.dtype;
    if constexpr (!kTakesAnyFloats) dtype = kDataTypeOf<Scale>;
    float2 floats = BitCast<float2>(scales);
    if (dtype == DataType::kFloat16)
      floats = __half22float2(BitCast<__half2>(scales.x));
    if (dtype == DataType::kBFloat16)
      floats = __bfloat1622float2(BitCast<__nv_bfloat162>(scales.x));
    return kTakesAnyFloats && tiles.is_by_channel ? float2{1, 1} : floats;
  }
};

// Calls `visitor` with the first of `Decoders` that fits.
#pragma nv_exec_check_disable
template <typename... Decoders, typename Visitor>
INFINI_OPS_HOST_DEVICE void VisitDecoder(const PackedTiles& tiles,
                                         Visitor visitor) {
  (void)((Decoders::Fits(tiles) && (visitor(Decoders()), true)) || ...);
}

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_PACKED_DECODER_CUH_
