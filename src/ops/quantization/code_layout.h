// How a row's codes lie in 32-bit words. A quad is four neighbouring codes, a
// byte each, which is what an integer dot product takes in one lane.
//
// 8-bit codes are their quads. Of narrower ones, two quads share a word, the
// earlier in the bytes' low halves. A block of 5- or 6-bit codes ends with a
// word of their upper bits, in which the first quad's are each byte's lowest.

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
  const auto lower = word_at(quad / 2) >> (quad % 2 * 4) & InEachByte(15);
  if (bits == 4) return lower;
  const auto upper = word_at(BlockOf(bits) / 8);
  const int shift = 4 - quad * (bits - 4);
  return lower | ((shift < 0 ? upper >> -shift : upper << shift) &
                  InEachByte((1 << bits) - 16));
}

// Calls `store(i, word)` for each of a block's words.
template <typename QuadAt, typename Store>
INFINI_OPS_HOST_DEVICE void PackBlock(int bits, QuadAt quad_at, Store store) {
  const int quads = BlockOf(bits) / 4;
  if (bits == 8) {
    for (int quad = 0; quad < quads; ++quad) store(quad, quad_at(quad));
    return;
  }
  uint32_t lower = 0;
  uint32_t upper = 0;
  for (int quad = 0; quad < quads; ++quad) {
    const uint32_t codes = quad_at(quad);
    lower |= (codes & InEachByte(15)) << (quad % 2 * 4);
    upper |= (codes >> 4 & InEachByte(15)) << (quad * (bits - 4));
    if (quad % 2 == 0) continue;
    store(quad / 2, lower);
    lower = 0;
  }
  if (bits > 4) store(quads / 2, upper);
}

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_QUANTIZATION_CODE_LAYOUT_H_
