// GGUF's block types. Each row of a weight is a run of blocks.

#ifndef INFINI_OPS_OPS_QUANTIZATION_GGUF_BLOCKS_H_
#define INFINI_OPS_OPS_QUANTIZATION_GGUF_BLOCKS_H_

#include <string_view>

#include "ops/quantization/packed_weight.h"

namespace infini::ops {

// Where a block's fields start, in bytes. -1 is for one that it lacks.
struct GgufLayout {
  int weights;
  int bytes;
  int scale;         // float16.
  int minimum;       // float16.
  int group_scales;  // With the groups' minimums, if it has those.
  int upper_bits;
  int codes;
};

// Refuses other names.
GgufLayout GgufLayoutOf(std::string_view type);

// The fields of a block whose codes have `bits`.
struct GgufBlock {
  template <typename T>
  INFINI_OPS_HOST_DEVICE T Read(int offset) const {
    uint8_t field[sizeof(T)];
    for (int i = 0; i < static_cast<int>(sizeof(T)); ++i)
      field[i] = data[(offset + i) * stride];
    return BitCast<T>(field);
  }

  // The four codes from the `i`th on, a byte each.
  INFINI_OPS_HOST_DEVICE uint32_t QuadAt(int i) const {
    if (bits == 8) return Read<uint32_t>(layout.codes + i);
    // The low halves of a run of bytes come first, and then their high halves.
    const int log_run = layout.weights < kSuperBlock ? 4 : bits == 6 ? 6 : 5;
    const int run = i >> log_run;
    const int byte = (run / 2 << log_run) + i - (run << log_run);
    const uint32_t lower =
        Read<uint32_t>(layout.codes + byte) >> (run % 2 * 4) & InEachByte(15);
    return bits == 4 ? lower : lower | UpperBitsAt(i) << 4;
  }

  // Of a K-quant's group: its scale, or with `field` 1 its minimum.
  INFINI_OPS_HOST_DEVICE uint8_t GroupTerm(int group, int field) const {
    const auto at = [&](int i) {
      return Read<uint8_t>(layout.group_scales + i);
    };
    if (bits == 6) return at(group);
    // They have six bits. The later groups' upper two ride on the earlier ones.
    const int byte = at(4 * field + group % 4);
    if (group < 4) return byte % 64;
    return (at(4 + group) >> (4 * field) & 15) + byte / 64 * 16;
  }

  const uint8_t* data;
  int64_t stride;
  GgufLayout layout;
  int bits;

 private:
  INFINI_OPS_HOST_DEVICE uint32_t UpperBitsAt(int i) const {
    if (layout.weights < kSuperBlock) {
      // A bit for each code, in order. The product spreads four over the bytes.
      const uint32_t four = Read<uint32_t>(layout.upper_bits) >> i & 15;
      return four * 0x00204081U & InEachByte(1);
    }
    // Runs of 32 codes fill the same 32 bytes, from their lowest bits up.
    const int shift = i / 32 * (bits - 4);
    const int byte = layout.upper_bits + shift / 8 * 32 + i % 32;
    return Read<uint32_t>(byte) >> (shift % 8) & InEachByte(bits == 5 ? 1 : 3);
  }
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_QUANTIZATION_GGUF_BLOCKS_H_
