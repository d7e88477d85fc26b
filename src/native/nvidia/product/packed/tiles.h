// A packed weight as the tensor cores' formats read it: in whole tiles of 16
// rows, of which a lane takes two neighbours.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_PACKED_TILES_H_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_PACKED_TILES_H_

#include "ops/quantization/packed_weight.h"

namespace infini::ops::nvidia {

struct PackedTiles {
  // Whether the formats can read the weight's whole tiles.
  static bool Suit(const PackedWeight& weight) {
    const auto is_aligned = [](const void* data) {
      return reinterpret_cast<uintptr_t>(data) % 16 == 0;
    };
    const bool has_float_scales =
        Contains(FloatTypes{}, weight.scales.floats.dtype) &&
        !weight.has_row_scale();
    const bool is_fp4 = weight.type == CodeType::kE2M1 &&
                        (weight.scales.floats.dtype != DataType::kUInt8 ||
                         weight.padded_group % 32 == 0);
    return weight.bits() % 4 == 0 && (is_fp4 || has_float_scales) &&
           (weight.shift == ShiftKind::kNone ||
            (weight.shift == ShiftKind::kZeroPoint &&
             weight.type != CodeType::kE4M3 && is_aligned(weight.shifts))) &&
           is_aligned(weight.codes) && is_aligned(weight.scales.floats.data) &&
           // Then `GroupOf` is exact.
           (weight.groups == 1 ||
            weight.depth() * weight.padded_group < int64_t{1} << 31);
  }

  explicit PackedTiles(const PackedWeight& weight)
      : type(weight.type),
        is_by_channel(weight.groups == 1 && type != CodeType::kE2M1),
        scale_bytes(
            static_cast<int>(kDataTypeToSize.at(weight.scales.floats.dtype))),
        groups(static_cast<int>(weight.groups)),
        group_size(static_cast<int>(weight.padded_group)),
        reciprocal(groups > 1 ? UINT32_MAX / group_size + 1 : 0),
        row_bytes(static_cast<int>(4 * weight.words())),
        codes(weight.codes),
        scales(weight.scales),
        zero_points(weight.shift == ShiftKind::kZeroPoint
                        ? static_cast<int8_t*>(weight.shifts)
                        : nullptr),
        row_scales(weight.has_row_scale()
                       ? static_cast<const float*>(weight.row_scales)
                       : nullptr) {}

  INFINI_OPS_HOST_DEVICE int GroupOf(uint32_t depth) const {
#ifdef __CUDA_ARCH__
    return __umulhi(depth, reciprocal);
#else
    return static_cast<int>(uint64_t{depth} * reciprocal >> 32);
#endif
  }

  // From a `row` on that starts a tile. A stack's rows follow each other.
  INFINI_OPS_HOST_DEVICE PackedTiles From(int64_t row) const {
    PackedTiles rest = *this;
    rest.codes += row * row_bytes;
    rest.scales.floats.data =
        static_cast<char*>(scales.floats.data) + row * groups * scale_bytes;
    if (zero_points != nullptr) rest.zero_points += row * groups;
    if (row_scales != nullptr) rest.row_scales += row;
    return rest;
  }

  // What a row's sums are multiplied by.
  INFINI_OPS_HOST_DEVICE float FactorOf(int64_t row) const {
    if (is_by_channel) return scales.AtOffset(row);
    return row_scales != nullptr ? row_scales[row] : 1;
  }

  CodeType type;
  bool is_by_channel;  // Then the scales go into the sums.
  int scale_bytes;
  int groups;
  int group_size;
  uint32_t reciprocal;
  int row_bytes;
  uint8_t* codes;
  Scales scales;
  int8_t* zero_points;
  const float* row_scales;
};

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_PACKED_TILES_H_
