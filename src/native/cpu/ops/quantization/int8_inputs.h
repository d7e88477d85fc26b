// Rounding activations to int8, with a scale for each block of channels.

#ifndef INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_INT8_INPUTS_H_
#define INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_INT8_INPUTS_H_

#include "native/cpu/simd/chunks.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

template <int kSize>
struct InputBlock {
  uint32_t quads[kSize / 4];
  float scale;
  float sum;  // Of the rounded inputs, for the weights' zeros and minimums.
  int16_t sum_of_bytes;
};

// Floats' bits order as their magnitudes do, with NaN above all.
INFINI_OPS_INLINE Vec LargerMagnitude(Vec a, Vec b) {
  const auto x = BitCast<IntVec>(a);
  const auto y = BitCast<IntVec>(b);
  return BitCast<Vec>(x > y ? x : y);
}

// A block with a NaN or an infinity gets it as its scale, and so passes it on.
template <int kSize>
INFINI_OPS_INLINE void RoundBlock(const Vec (&values)[kSize / kLanes],
                                  InputBlock<kSize>& block) {
  constexpr float kRounder = 0x1.8p23F;  // Adding it leaves an integer's bits.
  Vec magnitudes = Splat(0x1p-119F);     // So that the scale is normal.
#pragma GCC unroll 8
  for (const Vec x : values) magnitudes = LargerMagnitude(magnitudes, Abs(x));
  const float largest = Reduce(magnitudes, LargerMagnitude);
  const float inverse = 127 / largest;
  Vec total{};
#pragma GCC unroll 8
  for (int i = 0; i < kSize / kLanes; ++i) {
    const Vec shifted = values[i] * inverse + kRounder;
    total += shifted - kRounder;
    const ByteVec bytes = LowBytes(BitCast<BitsVec>(shifted));
    std::memcpy(block.quads + i * kLanes / 4, &bytes, sizeof(bytes));
  }
  block.scale = largest / 127;
  block.sum = SumOf(total) * block.scale;
  block.sum_of_bytes =
      static_cast<int16_t>(BitCast<int32_t>(SumOf(total) + kRounder));
}

template <int kSize, typename T>
[[gnu::flatten]] void RoundRow(Run<T> row, int64_t count,
                               InputBlock<kSize>* blocks) {
  for (int64_t block = 0; block < count; ++block) {
    Vec values[kSize / kLanes];
#pragma GCC unroll 8
    for (int i = 0; i < kSize / kLanes; ++i) {
      const int64_t first = block * kSize + i * kLanes;
      values[i] = AreDense(row) ? Load(row, WholeChunk{first})
                                : Load(row, PartialChunk{first, kLanes});
    }
    RoundBlock<kSize>(values, blocks[block]);
  }
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_INT8_INPUTS_H_
