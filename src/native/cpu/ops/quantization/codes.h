// Vectors of a tile's codes, with a row in each lane.

#ifndef INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_CODES_H_
#define INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_CODES_H_

#include <cstring>

#include "native/cpu/ops/quantization/weight_tiles.h"
#include "native/cpu/simd/chunks.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

inline constexpr int kTileVectors = kTileHeight / kLanes;

// Of a tile, for so many codes in each row.
constexpr int BytesOf(int bits, int codes) {
  return codes * bits / 32 * kTileLine;
}

// Memory is asked for codes this many bytes before they are read.
inline constexpr int kCodesAhead = 1024;

// `block` is where the first lane's row has its block's first word.
template <int kBits>
INFINI_OPS_INLINE BitsVec LoadQuad(const uint8_t* block, int quad) {
  return UnpackQuad(kBits, quad, [&](int i) {
    BitsVec words;
    std::memcpy(&words, block + i * kTileLine, sizeof(words));
    return words;
  });
}

// The `i`th code of a quad. Integers keep their excess.
template <CodeType kType>
INFINI_OPS_INLINE Vec ValueOf(BitsVec quad, int i) {
  const BitsVec topmost = quad << (24 - 8 * i);
  if constexpr (kType == CodeType::kInt8) {
    return __builtin_convertvector(BitCast<IntVec>(topmost) >> 24, Vec);
  } else if constexpr (kType == CodeType::kE4M3) {
    const auto extended = BitCast<BitsVec>(BitCast<IntVec>(topmost) >> 24);
    return Widen(Lanes<Float16>{Truncate(MoveE4M3(extended) & 0xffff)}) * 256;
  } else {
    const auto codes = BitCast<IntVec>(quad >> (8 * i) & 255);
    if (kType != CodeType::kE2M1) return __builtin_convertvector(codes, Vec);
    // From 1 on, e2m1's fields move into a float's. Below are 0 and 0.5.
    const IntVec magnitudes = codes & 7;
    const IntVec tops = magnitudes > 1 ? magnitudes + 252 : -magnitudes & 252;
    return BitCast<Vec>(BitCast<BitsVec>(tops) << 22 |
                        BitCast<BitsVec>(codes & 8) << 28);
  }
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_CODES_H_
