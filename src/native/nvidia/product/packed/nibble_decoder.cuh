// A faster decoder for 4-bit integers whose scales are of the input's own type,
// as in most checkpoints. It takes two bytes of codes, each in both bytes of a
// half, and a mask then makes a pair of floats of either nibble.
//
// bfloat16's mantissa has no room for the upper nibble beside a magic number.
// But its subnormal numbers run on evenly into the first binade, so there a
// code counts units of 2^-133. Without zero points, one FMA then gives a
// weight, rounded once, since 8 times a scale is exact. That makes 10
// instructions for 8 weights, and otherwise there are 14.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_PACKED_NIBBLE_DECODER_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_PACKED_NIBBLE_DECODER_CUH_

#include "native/nvidia/product/packed/decoder.cuh"

namespace infini::ops::nvidia {

// With `kIsSymmetric`, it fits only where that is faster.
template <typename T, int kSpan, bool kIsSymmetric>
class NibbleDecoder : public Decoder<T, CodeType::kInt4, kSpan, T> {
  using Base = Decoder<T, CodeType::kInt4, kSpan, T>;
  using Base::Both, Base::kIsFloat16, Base::kMagic, Base::OfRow;
  using typename Base::Pair;

 public:
  static constexpr bool kTakesNibbles = true;
  // No scale could make up for all of 2^-133, so the sums do the rest. Scales
  // from 2^-78 to below 2^43 stay exact.
  static constexpr float kSumFactor = kIsFloat16 ? 1 : 0x1p48F;

  // For the lower and the upper nibble.
  struct Terms {
    Pair zeros[2];  // If symmetric, the first is the weight of a code of 0.
    Pair scales[2];
  };

  static __host__ __device__ bool Fits(const PackedTiles& tiles) {
    if (kIsSymmetric && (kIsFloat16 || tiles.zero_points != nullptr))
      return false;
    return Base::Fits(tiles);
  }

  static __device__ Terms Convert(const PackedTiles& tiles,
                                  const typename Base::StoredTerms& stored) {
    const auto given = Base::Convert(tiles, stored);
    if constexpr (kIsFloat16) {
      return {{given.zeros, __hsub2(given.zeros, Both(kMagic - kMagic / 16))},
              {given.scales, given.scales}};
    }
    const auto scaled = [&](float factor) {
      return __hmul2(given.scales, Both(factor));
    };
    Terms terms{{}, {scaled(0x1p85F), scaled(0x1p81F)}};
    if constexpr (kIsSymmetric) {
      terms.zeros[0] = scaled(-ExcessOf(CodeType::kInt4) / kSumFactor);
    } else {
      const Pair zeros = __hsub2(given.zeros, Both(kMagic));
      terms.zeros[0] = __hmul2(zeros, BitCast<Pair>(InEachHalf(1)));
      terms.zeros[1] = __hmul2(zeros, BitCast<Pair>(InEachHalf(16)));
    }
    return terms;
  }

  static __device__ uint32_t Decode(uint32_t bytes, int nibble,
                                    const Terms& terms, int row) {
    const Pair codes = Widen(bytes, nibble);
    const Pair scale = OfRow(terms.scales[nibble], row);
    return BitCast<uint32_t>(
        kIsSymmetric
            ? __hfma2(codes, scale, OfRow(terms.zeros[0], row))
            : __hmul2(__hsub2(codes, OfRow(terms.zeros[nibble], row)), scale));
  }

 private:
  static constexpr __device__ uint32_t InEachHalf(uint32_t bits) {
    return bits << 16 | bits;
  }

  // In float16, the lower nibble gains `kMagic`, and the upper a sixteenth of
  // it.
  static __device__ Pair Widen(uint32_t bytes, int nibble) {
    const uint32_t mask = InEachHalf(15 << 4 * nibble);
    if constexpr (!kIsFloat16) return BitCast<Pair>(bytes & mask);
    return BitCast<Pair>(ptx::MaskAndSet(
        bytes, mask, InEachHalf(nibble == 0 ? 0x6400 : 0x5400)));
  }
};

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_PACKED_NIBBLE_DECODER_CUH_
