// Vectors of a tile's scales, zero points and minimums, as floats.

#ifndef INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_TERMS_H_
#define INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_TERMS_H_

#include "native/cpu/ops/quantization/codes.h"
#include "native/cpu/simd/tiles.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

template <typename Scale>
INFINI_OPS_INLINE Vec LoadScales(const Scale* scales) {
  if constexpr (std::is_same_v<Scale, uint8_t>) {
    const IntVec exponents = LoadSignedBytes(scales) & 255;
    return exponents == 0 ? Splat(0x1p-127F) : BitCast<Vec>(exponents << 23);
  } else {
    return Load(scales);
  }
}

// Reads a tile's terms, but for float32 row scales.
template <typename Scale, ShiftKind kShift>
class TileTerms {
 public:
  static constexpr bool kHasMinimum =
      kShift == ShiftKind::kMinimum || kShift == ShiftKind::kScaledMinimum;

  TileTerms() = default;

  explicit TileTerms(const WeightTile& tile)
      : scales_(tile.StartOf<Scale>(tile.weight.scales.floats.data,
                                    tile.weight.groups)) {
    const PackedWeight& weight = tile.weight;
    if (kShift != ShiftKind::kNone)
      shifts_ = tile.StartOf<Shifts>(weight.shifts, weight.groups);
    if (kHasSuperBlocks)
      supers_ = tile.StartOf<Float16>(weight.row_scales, weight.scales_in_row);
  }

  // Of the rows from `lane` on, at a place in `group`. Codes have `excess`.
  INFINI_OPS_INLINE GroupTerms<Vec> At(int64_t group, int64_t place, int lane,
                                       float excess) const {
    const int64_t index = group * kTileHeight + lane;
    Vec scale = LoadScales(scales_ + index);
    if constexpr (kHasSuperBlocks) scale *= Load(SupersAt(place) + lane);
    if constexpr (kShift == ShiftKind::kNone) {
      return {Splat(excess), scale, Vec{}};
    } else if constexpr (kShift == ShiftKind::kZeroPoint) {
      return {LoadScales(shifts_ + index) + excess, scale, Vec{}};
    } else if constexpr (kShift == ShiftKind::kMinimum) {
      return {Vec{}, scale, Load(shifts_ + index)};
    } else {
      const Vec unit = -Load(SupersAt(place) + kTileHeight + lane);
      return {Vec{}, scale, unit * LoadScales(shifts_ + index)};
    }
  }

  // Asks memory for the terms that come some groups later.
  INFINI_OPS_INLINE void PrefetchAfter(int64_t group, int64_t place) const {
    constexpr int kGroupsAhead = 16;
    const int64_t index = (group + kGroupsAhead) * kTileHeight;
    Prefetch(scales_ + index);
    if (kShift != ShiftKind::kNone) Prefetch(shifts_ + index);
    if (kHasSuperBlocks) Prefetch(SupersAt(place + 2 * kSuperBlock));
  }

 private:
  static constexpr bool kHasSuperBlocks = std::is_same_v<Scale, int8_t>;
  using Shifts =
      std::conditional_t<kShift == ShiftKind::kMinimum, Float16, int8_t>;

  INFINI_OPS_INLINE const Float16* SupersAt(int64_t place) const {
    return supers_ + SuperColumn(kShift, place) * kTileHeight;
  }

  const Scale* scales_ = nullptr;
  const Shifts* shifts_ = nullptr;
  const Float16* supers_ = nullptr;
};

// Calls `visitor` with a `TileTerms` of the weight's kind, whose scales are one
// of `types`.
template <typename Types, typename Visitor>
void VisitTerms(Types types, const PackedWeight& weight, Visitor visitor) {
  VisitType(types, weight.scales.floats.dtype, [&](auto type) {
    using Scale = std::decay_t<decltype(type)>;
    VisitConstant<ShiftKind::kNone, ShiftKind::kZeroPoint, ShiftKind::kMinimum,
                  ShiftKind::kScaledMinimum>(weight.shift, [&](auto shift) {
      if constexpr (GoTogether(kDataTypeOf<Scale>, shift()))
        visitor(TileTerms<Scale, shift()>());
    });
  });
}

// Steps through a row's blocks, and keeps count of their groups.
class BlockWalk {
 public:
  BlockWalk(const PackedWeight& weight, int64_t place, int block)
      : place(place),
        group(place / weight.padded_group),
        block_(block),
        group_size_(weight.padded_group),
        group_end_((group + 1) * group_size_) {}

  INFINI_OPS_INLINE void Step() {
    place += block_;
    if (place < group_end_) return;
    group_end_ += group_size_;
    ++group;
  }

  int64_t place;
  int64_t group;

 private:
  int block_;
  int64_t group_size_;
  int64_t group_end_;
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_TERMS_H_
