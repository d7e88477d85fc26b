// A quantized weight as `quantized_linear` reads it, on every device. The
// layout is private, and may change between releases.
//
//   order        [K, 0 or 1]    Each input channel's place among the codes.
//   codes        [N, G, bytes]  Each group padded to whole blocks.
//   group_scales [N, G]
//   zero_points  [N, 0 or G]    Or minimums; see `ShiftKind`.
//   row_scales   [N, 0 or 1]    Or, with int8 group scales, those of each
//                               super-block: the scales', then the minimums'.
//
// Dtypes and the bytes of a group give the format. The shapes only count
// elements: in memory each tile of 16 rows is transposed, the codes by words,
// so that a vector's lanes are rows. The last tile may be shorter.

#ifndef INFINI_OPS_OPS_QUANTIZATION_PACKED_WEIGHT_H_
#define INFINI_OPS_OPS_QUANTIZATION_PACKED_WEIGHT_H_

#include "core/element_types.h"
#include "core/views.h"
#include "ops/quantization/code_layout.h"

namespace infini::ops {

inline constexpr int kTileHeight = 16;
inline constexpr int kSuperBlock = 256;

// uint8 stands for ue8m0, a power of two.
using ScaleTypes =
    TypeList<Float16, BFloat16, float, Float8E4M3, uint8_t, int8_t>;

INFINI_OPS_HOST_DEVICE float PowerOfTwo(uint8_t exponent) {
  if (exponent == 0) return 0x1p-127F;
  return BitCast<float>(uint32_t{exponent} << 23 |
                        (exponent == 255 ? 1U << 22 : 0));
}

// Elements of one of `ScaleTypes`.
struct Scales {
  explicit Scales(const Tensor& tensor) : floats(tensor) {}

  INFINI_OPS_HOST_DEVICE float AtOffset(int64_t offset) const {
    if (floats.dtype != DataType::kUInt8) return floats.AtOffset(offset);
    return PowerOfTwo(static_cast<const uint8_t*>(floats.data)[offset]);
  }

  AnyVector<float, ScaleTypes> floats;
};

// What `zero_points` holds.
enum class ShiftKind : uint8_t {
  kNone,
  kZeroPoint,      // int8, less the codes' excess.
  kMinimum,        // float16: the weight of a stored 0.
  kScaledMinimum,  // uint8, below 64: minus the same, in a super-block's unit.
};

// Whether a packing operator makes such a pair.
constexpr bool GoTogether(DataType scales, ShiftKind shift) {
  if (shift == ShiftKind::kZeroPoint) return Contains(FloatTypes{}, scales);
  if (shift == ShiftKind::kMinimum) return scales == DataType::kFloat16;
  return shift == ShiftKind::kNone || scales == DataType::kInt8;
}

// The column of `row_scales` at which those of a place's super-block start.
INFINI_OPS_HOST_DEVICE int64_t SuperColumn(ShiftKind shift, uint64_t place) {
  return place / kSuperBlock * (shift == ShiftKind::kScaledMinimum ? 2 : 1);
}

// A weight is (stored code - zero) * scale + minimum.
template <typename Float>
struct GroupTerms {
  Float zero;
  Float scale;
  Float minimum;
};

struct PackedWeight {
  // Of any operator's arguments that hold the five tensors.
  template <typename Args>
  explicit PackedWeight(const Args& args)
      : type(TypeOf(args.codes, args.group_scales.dtype())),
        shift(ShiftOf(args.zero_points)),
        inputs(Extent(args.order, 0)),
        rows(Extent(args.codes, 0)),
        groups(Extent(args.codes, 1)),
        padded_group(Extent(args.codes, 2) * 8 / bits()),
        order(args.order.numel() > 0 ? args.order.template data<int32_t>()
                                     : nullptr),
        codes(args.codes.template data<uint8_t>()),
        scales(args.group_scales),
        shifts(args.zero_points.data()),
        row_scales(args.row_scales.data()),
        scales_in_row(Extent(args.row_scales, 1)) {}

  INFINI_OPS_HOST_DEVICE int bits() const { return BitsOf(type); }

  // Of a row of codes, with its padding.
  INFINI_OPS_HOST_DEVICE int64_t depth() const { return groups * padded_group; }

  INFINI_OPS_HOST_DEVICE int64_t words() const { return depth() * bits() / 32; }

  INFINI_OPS_HOST_DEVICE bool has_super_blocks() const {
    return scales.floats.dtype == DataType::kInt8;
  }

  INFINI_OPS_HOST_DEVICE bool has_row_scale() const {
    return scales_in_row > 0 && !has_super_blocks();
  }

  // Whether an input's channels meet the codes as they lie.
  bool is_in_order() const { return order == nullptr && depth() == inputs; }

  INFINI_OPS_HOST_DEVICE int64_t PlaceOf(int64_t channel) const {
    if (order != nullptr) return order[channel];
    const int64_t group = inputs / groups;
    return channel / group * padded_group + channel % group;
  }

  // Where an element lies, in a tensor that has `columns` for each row.
  INFINI_OPS_HOST_DEVICE int64_t IndexOf(int64_t row, int64_t column,
                                         int64_t columns) const {
    const int64_t first = row & -kTileHeight;
    const int64_t height = Min<int64_t>(rows - first, kTileHeight);
    return first * columns + column * height + row - first;
  }

  INFINI_OPS_HOST_DEVICE int64_t GroupIndex(int64_t row, int64_t group) const {
    return IndexOf(row, group, groups);
  }

  // The `i`th word from the block at `place` on. It may be unaligned.
  INFINI_OPS_HOST_DEVICE uint8_t* WordAt(int64_t row, int64_t place,
                                         int i) const {
    return codes + 4 * IndexOf(row, place * bits() / 32 + i, words());
  }

  // Stores the block at `place`, from quads of codes as they are stored.
  template <typename QuadAt>
  INFINI_OPS_HOST_DEVICE void StoreQuads(int64_t row, int64_t place,
                                         QuadAt quad_at) const {
    PackBlock(bits(), quad_at, [&](int i, uint32_t word) {
      memcpy(WordAt(row, place, i), &word, sizeof(word));
    });
  }

  // The same for 4 or 8 bits, from signed integers, or the bits of floats less
  // 2^(bits - 1) for e2m1 and as int8 for e4m3.
  template <typename CodeAt>
  INFINI_OPS_HOST_DEVICE void StoreBlock(int64_t row, int64_t place,
                                         CodeAt code_at) const {
    StoreQuads(row, place, [&](int quad) {
      uint32_t word = 0;
      for (int i = 0; i < 4; ++i) {
        const int code = code_at(4 * quad + i) + (bits() == 4 ? 8 : 0);
        word |= uint32_t{static_cast<uint8_t>(code)} << (8 * i);
      }
      return word;
    });
  }

  // The quad that holds `place`.
  INFINI_OPS_HOST_DEVICE uint32_t QuadAt(int64_t row, int64_t place) const {
    const int within = static_cast<int>(place & (BlockOf(bits()) - 1));
    return UnpackQuad(bits(), within / 4, [&](int i) {
      uint32_t word;
      memcpy(&word, WordAt(row, place - within, i), sizeof(word));
      return word;
    });
  }

  INFINI_OPS_HOST_DEVICE GroupTerms<float> TermsAt(int64_t row,
                                                   int64_t place) const {
    const int64_t index = GroupIndex(row, place / padded_group);
    const auto super_scale = [&](int i) {
      return static_cast<float>(static_cast<const Float16*>(row_scales)[IndexOf(
          row, SuperColumn(shift, place) + i, scales_in_row)]);
    };
    float scale = scales.AtOffset(index);
    if (has_super_blocks()) scale *= super_scale(0);
    if (has_row_scale()) scale *= static_cast<const float*>(row_scales)[row];
    if (shift == ShiftKind::kMinimum)
      return {0, scale, Convert<float>(static_cast<Float16*>(shifts)[index])};
    if (shift == ShiftKind::kScaledMinimum)
      return {0, scale, -super_scale(1) * static_cast<uint8_t*>(shifts)[index]};
    const int point =
        shift == ShiftKind::kNone ? 0 : static_cast<int8_t*>(shifts)[index];
    return {static_cast<float>(ExcessOf(type) + point), scale, 0};
  }

  // The weight that a quad's `i`th code stands for.
  INFINI_OPS_HOST_DEVICE float Dequantize(
      uint32_t quad, int i, const GroupTerms<float>& terms) const {
    const auto code = static_cast<uint8_t>(quad >> (8 * i));
    return (ValueOf(code) - terms.zero) * terms.scale + terms.minimum;
  }

  CodeType type;
  ShiftKind shift;
  int64_t inputs;
  int64_t rows;
  int64_t groups;
  int64_t padded_group;
  int32_t* order;
  uint8_t* codes;
  Scales scales;
  void* shifts;
  void* row_scales;
  int64_t scales_in_row;

 private:
  INFINI_OPS_HOST_DEVICE float ValueOf(uint8_t code) const {
    if (type == CodeType::kE4M3)
      return static_cast<float>(BitCast<Float8E4M3>(code));
    if (type != CodeType::kE2M1) return static_cast<int8_t>(code);
    constexpr uint32_t kDoubledMagnitudes = 0xc8643210;
    return static_cast<float>(kDoubledMagnitudes >> (code % 8 * 4) & 15) *
           (code < 8 ? 0.5F : -0.5F);
  }

  static CodeType TypeOf(const Tensor& codes, DataType scales) {
    if (codes.dtype() == DataType::kInt8) return CodeType::kInt8;
    if (codes.dtype() == DataType::kFloat8E4M3) return CodeType::kE4M3;
    // These have one block to a group, and no 4-bit group has its size.
    if (Extent(codes, 2) == BlockOf(5) * 5 / 8) return CodeType::kInt5;
    if (Extent(codes, 2) == BlockOf(6) * 6 / 8) return CodeType::kInt6;
    return scales == DataType::kUInt8 || scales == DataType::kFloat8E4M3
               ? CodeType::kE2M1
               : CodeType::kInt4;
  }

  static ShiftKind ShiftOf(const Tensor& zero_points) {
    if (zero_points.size(1) == 0) return ShiftKind::kNone;
    if (zero_points.dtype() == DataType::kInt8) return ShiftKind::kZeroPoint;
    return zero_points.dtype() == DataType::kFloat16
               ? ShiftKind::kMinimum
               : ShiftKind::kScaledMinimum;
  }
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_QUANTIZATION_PACKED_WEIGHT_H_
