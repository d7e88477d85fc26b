// A quantized weight as `quantized_linear` reads it, on every device. The
// layout is private, and may change between releases.
//
//   order        [K, 0 or 1]    Each input channel's place among the codes.
//   codes        [N, G, bytes]  Each group padded to whole blocks of 16.
//   group_scales [N, G]
//   zero_points  [N, 0 or G]
//   row_scales   [N, 0 or 1]
//
// A weight is (code - zero point) * group scale * row scale. The dtypes of the
// codes and the scales give the format.

#ifndef INFINI_OPS_OPS_QUANTIZATION_PACKED_WEIGHT_H_
#define INFINI_OPS_OPS_QUANTIZATION_PACKED_WEIGHT_H_

#include "core/element_types.h"
#include "core/views.h"

namespace infini::ops {

inline constexpr int kCodeBlock = 16;

// Of two 4-bit codes, the earlier is a byte's low half.
enum class CodeType : uint8_t {
  kInt4,  // Stored plus 8.
  kInt8,
  kE4M3,
  kE2M1,
};

INFINI_OPS_HOST_DEVICE constexpr int BitsOf(CodeType type) {
  return type == CodeType::kInt4 || type == CodeType::kE2M1 ? 4 : 8;
}

// uint8 stands for ue8m0, a power of two.
using ScaleTypes = TypeList<Float16, BFloat16, float, Float8E4M3, uint8_t>;

INFINI_OPS_HOST_DEVICE float ScaleValue(uint8_t exponent) {
  if (exponent == 0) return 0x1p-127F;
  return BitCast<float>(uint32_t{exponent} << 23 |
                        (exponent == 255 ? 1U << 22 : 0));
}

template <typename T>
INFINI_OPS_HOST_DEVICE float ScaleValue(T scale) {
  return static_cast<float>(scale);
}

// Elements of one of `ScaleTypes`.
struct Scales {
  explicit Scales(const Tensor& tensor) : floats(tensor) {}

  INFINI_OPS_HOST_DEVICE float AtOffset(int64_t offset) const {
    if (floats.dtype != DataType::kUInt8) return floats.AtOffset(offset);
    return ScaleValue(static_cast<const uint8_t*>(floats.data)[offset]);
  }

  AnyVector<float, ScaleTypes> floats;
};

struct PackedWeight {
  // Of any operator's arguments that hold the five tensors.
  template <typename Args>
  explicit PackedWeight(const Args& args)
      : type(TypeOf(args.codes.dtype(), args.group_scales.dtype())),
        inputs(Extent(args.order, 0)),
        rows(Extent(args.codes, 0)),
        groups(Extent(args.codes, 1)),
        padded_group(Extent(args.codes, 2) * 8 / bits()),
        order(DataOrNull<int32_t>(args.order)),
        codes(args.codes.template data<uint8_t>()),
        scales(args.group_scales),
        zero_points(DataOrNull<int8_t>(args.zero_points)),
        row_scales(DataOrNull<float>(args.row_scales)) {}

  INFINI_OPS_HOST_DEVICE int bits() const { return BitsOf(type); }

  // Of a row of codes, with its padding.
  INFINI_OPS_HOST_DEVICE int64_t depth() const { return groups * padded_group; }

  // Whether an input's channels meet the codes as they lie.
  bool is_in_order() const { return order == nullptr && depth() == inputs; }

  INFINI_OPS_HOST_DEVICE int64_t PlaceOf(int64_t channel) const {
    if (order != nullptr) return order[channel];
    const int64_t group = inputs / groups;
    return channel / group * padded_group + channel % group;
  }

  INFINI_OPS_HOST_DEVICE uint8_t* BytesAt(int64_t row, int64_t place) const {
    return codes + (row * depth() + place) * bits() / 8;
  }

  // Stores a block of codes: signed integers, or the bits of floats less
  // 2^(bits - 1) for e2m1 and as int8 for e4m3.
  template <typename CodeAt>
  INFINI_OPS_HOST_DEVICE void StoreBlock(int64_t row, int64_t place,
                                         CodeAt code_at) const {
    uint8_t* const bytes = BytesAt(row, place);
    for (int i = 0; i < kCodeBlock * bits() / 8; ++i) {
      bytes[i] = static_cast<uint8_t>(
          bits() == 8 ? code_at(i)
                      : (code_at(2 * i) + 8) | (code_at(2 * i + 1) + 8) << 4);
    }
  }

  // Of the `i`th code from `bytes` on.
  INFINI_OPS_HOST_DEVICE float ValueAt(const uint8_t* bytes, int i) const {
    if (type == CodeType::kInt8) return static_cast<int8_t>(bytes[i]);
    if (type == CodeType::kE4M3)
      return static_cast<float>(BitCast<Float8E4M3>(bytes[i]));
    const int code = bytes[i / 2] >> (i % 2 * 4) & 15;
    if (type == CodeType::kInt4) return static_cast<float>(code - 8);
    constexpr uint32_t kDoubledMagnitudes = 0xc8643210;
    return static_cast<float>(kDoubledMagnitudes >> (code % 8 * 4) & 15) *
           (code < 8 ? 0.5F : -0.5F);
  }

  INFINI_OPS_HOST_DEVICE float RowScale(int64_t row) const {
    return row_scales != nullptr ? row_scales[row] : 1;
  }

  CodeType type;
  int64_t inputs;
  int64_t rows;
  int64_t groups;
  int64_t padded_group;
  int32_t* order;
  uint8_t* codes;
  Scales scales;
  int8_t* zero_points;
  float* row_scales;

 private:
  static CodeType TypeOf(DataType codes, DataType scales) {
    if (codes == DataType::kInt8) return CodeType::kInt8;
    if (codes == DataType::kFloat8E4M3) return CodeType::kE4M3;
    return Contains(FloatTypes{}, scales) ? CodeType::kInt4 : CodeType::kE2M1;
  }

  template <typename T>
  static T* DataOrNull(const Tensor& tensor) {
    return tensor.numel() > 0 ? tensor.data<T>() : nullptr;
  }
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_QUANTIZATION_PACKED_WEIGHT_H_
