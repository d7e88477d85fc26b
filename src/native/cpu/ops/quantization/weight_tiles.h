// A packed weight as whole tiles, so that kernels need no path for a short one.

#ifndef INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_WEIGHT_TILES_H_
#define INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_WEIGHT_TILES_H_

#include "native/shared/temporaries.h"
#include "ops/quantization/packed_weight.h"

namespace infini::ops::cpu {

// The bytes in which a tile's rows have a word each.
inline constexpr int kTileLine = 4 * kTileHeight;

struct WeightTile {
  // Its part of a tensor that has `columns` for each row.
  template <typename T>
  const T* StartOf(const void* tensor, int64_t columns) const {
    return static_cast<const T*>(tensor) + first_row * columns;
  }

  // Of the block at `place`.
  const uint8_t* CodesAt(int64_t place) const {
    return StartOf<uint8_t>(weight.codes, 4 * weight.words()) +
           place * weight.bits() / 32 * kTileLine;
  }

  const PackedWeight& weight;
  int64_t first_row;
};

class WeightTiles {
 public:
  // A short last tile is copied, and padded with zeros.
  WeightTiles(const PackedWeight& weight, shared::Temporaries& temporaries);

  const PackedWeight& weight() const { return weight_; }

  // The tile that holds `row`.
  WeightTile At(int64_t row) const {
    const int64_t first = row & -kTileHeight;
    if (first + kTileHeight > weight_.rows) return {last_, 0};
    return {weight_, first};
  }

 private:
  const PackedWeight& weight_;
  PackedWeight last_;
};

}  // namespace infini::ops::cpu

#endif  // INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_WEIGHT_TILES_H_
