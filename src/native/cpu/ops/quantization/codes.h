// Vectors of codes, as floats.

#ifndef INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_CODES_H_
#define INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_CODES_H_

#include <cstring>

#include "native/cpu/simd/convert.h"
#include "ops/quantization/packed_weight.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

// How much more than its value `LoadCodes` gives for a code.
constexpr float ExcessOf(CodeType type) {
  return type == CodeType::kInt4 ? 8 : 0;
}

INFINI_OPS_INLINE IntVec LoadNibbles(const uint8_t* bytes) {
  const auto word_at = [&](int i) {
    std::conditional_t<kLanes == 4, uint16_t, uint32_t> word;
    std::memcpy(&word, bytes + 4 * i, sizeof(word));
    return BitsVec{} + word;
  };
  const BitsVec words =
      kLanes == 16 ? (LaneIndices() < 8 ? word_at(0) : word_at(1)) : word_at(0);
  return BitCast<IntVec>(words >> BitCast<BitsVec>((LaneIndices() & 7) * 4) &
                         15);
}

INFINI_OPS_INLINE IntVec LoadSignedBytes(const uint8_t* bytes) {
  ByteVec narrow;
  std::memcpy(&narrow, bytes, sizeof(narrow));
#if defined(__AVX512F__)
  return BitCast<IntVec>(
      _mm512_maskz_cvtepi8_epi32(0xffff, BitCast<__m128i>(narrow)));
#elif defined(__AVX2__)
  return BitCast<IntVec>(
      _mm256_cvtepi8_epi32(_mm_cvtsi64_si128(BitCast<int64_t>(narrow))));
#else
  return __builtin_convertvector(narrow, IntVec);
#endif
}

template <CodeType kType>
INFINI_OPS_INLINE Vec LoadCodes(const uint8_t* bytes) {
  if constexpr (kType == CodeType::kInt4) {
    return __builtin_convertvector(LoadNibbles(bytes), Vec);
  } else if constexpr (kType == CodeType::kInt8) {
    return __builtin_convertvector(LoadSignedBytes(bytes), Vec);
  } else if constexpr (kType == CodeType::kE4M3) {
    return Load(reinterpret_cast<const Float8E4M3*>(bytes));
  } else {
    // From 1 on, e2m1's fields move into a float's. Below are 0 and 0.5.
    const IntVec codes = LoadNibbles(bytes);
    const IntVec magnitudes = codes & 7;
    const IntVec tops = magnitudes > 1 ? magnitudes + 252 : -magnitudes & 252;
    return BitCast<Vec>(BitCast<BitsVec>(tops) << 22 |
                        BitCast<BitsVec>(codes & 8) << 28);
  }
}

template <typename Visitor>
void VisitCodeType(CodeType type, Visitor visitor) {
  switch (type) {
    case CodeType::kInt4:
      return visitor(std::integral_constant<CodeType, CodeType::kInt4>());
    case CodeType::kInt8:
      return visitor(std::integral_constant<CodeType, CodeType::kInt8>());
    case CodeType::kE4M3:
      return visitor(std::integral_constant<CodeType, CodeType::kE4M3>());
    case CodeType::kE2M1:
      return visitor(std::integral_constant<CodeType, CodeType::kE2M1>());
  }
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_CODES_H_
