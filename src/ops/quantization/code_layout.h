// How a row's codes lie in 32-bit words. A quad is four neighbouring codes, a
// byte each, which is what an integer dot product takes in one lane.
//
//   8 bits  A word is a quad.
//   6 bits  Three words hold three quads, and in their bytes' tops a fourth.
//   4 bits  Two words hold the first two quads in the bytes' low halves, and
//           the next two in the high ones. So each 16 bits are one lane's part
//           of a row in a tensor core's fragment.
//   5 bits  Four such words, and then one with each code's highest bit.

#ifndef INFINI_OPS_OPS_QUANTIZATION_CODE_LAYOUT_H_
#define INFINI_OPS_OPS_QUANTIZATION_CODE_LAYOUT_H_

#include "core/host_device.h"

namespace infini::ops {

enum class CodeType : uint8_t { kInt4, kInt5, kInt6, kInt8, kE4M3, kE2M1 };

INFINI_OPS_HOST_DEVICE constexpr int BitsOf(CodeType type) {
  if (type == CodeType::kInt8 || type == CodeType::kE4M3) return 8;
  return type == CodeType::kInt6 ? 6 : type == CodeType::kInt5 ? 5 : 4;
}

// Integers narrower than a byte are stored unsigned, plus this.
INFINI_OPS_HOST_DEVICE constexpr int ExcessOf(CodeType type) {
  return type < CodeType::kInt8 ? 1 << (BitsOf(type) - 1) : 0;
}

// Groups are padded to a multiple of this many codes.
inline constexpr int kCodeBlock = 16;

// The codes in a block, which fill whole words.
INFINI_OPS_HOST_DEVICE constexpr int BlockOf(int bits) {
  return bits == 5 ? 2 * kCodeBlock : kCodeBlock;
}

INFINI_OPS_HOST_DEVICE constexpr uint32_t InEachByte(uint32_t byte) {
  return byte * 0x01010101U;
}

// `word_at(i)` is the block's `i`th word, or a vector of those of several rows.
template <typename WordAt>
INFINI_OPS_HOST_DEVICE auto UnpackQuad(int bits, int quad, WordAt word_at) {
  if (bits == 8) return word_at(quad);
  if (bits == 6) {
    if (quad < 3) return word_at(quad) & InEachByte(63);
    return (word_at(0) >> 6 & InEachByte(3)) |
           (word_at(1) >> 4 & InEachByte(12)) |
           (word_at(2) >> 2 & InEachByte(48));
  }
  const auto lower =
      word_at(quad / 4 * 2 + quad % 2) >> (quad & 2) * 2 & InEachByte(15);
  if (bits == 4) return lower;
  const auto highest = word_at(4);
  return lower | ((quad < 4 ? highest << (4 - quad) : highest >> (quad - 4)) &
                  InEachByte(16));
}

// Calls `store(i, word)` for each of a block's words.
template <typename QuadAt, typename Store>
INFINI_OPS_HOST_DEVICE void PackBlock(int bits, QuadAt quad_at, Store store) {
  if (bits == 8) {
    for (int i = 0; i < 4; ++i) store(i, quad_at(i));
  } else if (bits == 6) {
    const uint32_t last = quad_at(3);
    for (int i = 0; i < 3; ++i)
      store(i, quad_at(i) | (last >> (2 * i) & InEachByte(3)) << 6);
  } else {
    uint32_t highest = 0;
    for (int i = 0; i < BlockOf(bits) / 8; ++i) {
      const int quad = i / 2 * 4 + i % 2;
      const uint32_t low = quad_at(quad);
      const uint32_t high = quad_at(quad + 2);
      store(i, (low & InEachByte(15)) | (high & InEachByte(15)) << 4);
      highest |= ((low >> 4 & InEachByte(1)) | (high >> 2 & InEachByte(4)))
                 << quad;
    }
    if (bits == 5) store(4, highest);
  }
}

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_QUANTIZATION_CODE_LAYOUT_H_
