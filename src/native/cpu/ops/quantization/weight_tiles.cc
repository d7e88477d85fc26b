#include "native/cpu/ops/quantization/weight_tiles.h"

#include <cstring>

namespace infini::ops::cpu {

WeightTiles::WeightTiles(const PackedWeight& weight,
                         shared::Temporaries& temporaries)
    : weight_(weight), last_(weight) {
  const int64_t height = weight.rows % kTileHeight;
  if (height == 0) return;
  const auto padded = [&](const void* data, int64_t columns, int64_t size) {
    const int64_t bytes = columns * kTileHeight * size;
    auto* const to =
        temporaries.Take({bytes}, DataType::kUInt8).data<uint8_t>();
    const auto* const from = static_cast<const uint8_t*>(data) +
                             (weight.rows - height) * columns * size;
    std::memset(to, 0, bytes);
    for (int64_t i = 0; i < columns; ++i) {
      std::memcpy(to + i * kTileHeight * size, from + i * height * size,
                  height * size);
    }
    return to;
  };
  const auto& scales = weight.scales.floats;
  last_.rows = kTileHeight;
  last_.codes = padded(weight.codes, weight.words(), 4);
  last_.scales.floats.data =
      padded(scales.data, weight.groups, kDataTypeToSize.at(scales.dtype));
  last_.shifts = padded(weight.shifts,
                        weight.shift == ShiftKind::kNone ? 0 : weight.groups,
                        weight.shift == ShiftKind::kMinimum ? 2 : 1);
  last_.row_scales = padded(weight.row_scales, weight.scales_in_row,
                            weight.has_super_blocks() ? 2 : 4);
}

}  // namespace infini::ops::cpu
