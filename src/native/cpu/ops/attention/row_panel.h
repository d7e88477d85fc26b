#ifndef INFINI_OPS_NATIVE_CPU_OPS_ATTENTION_ROW_PANEL_H_
#define INFINI_OPS_NATIVE_CPU_OPS_ATTENTION_ROW_PANEL_H_

// The running softmax of `kTileColumns` rows, one in each lane of two vectors.

#include "native/cpu/ops/attention/row_block.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

// From `kLanes` rows and columns of one matrix to as many of another.
template <typename From, typename To>
INFINI_OPS_INLINE void TransposeSquare(const From* from, int from_column,
                                       To* to, int to_column) {
  Vec square[kLanes];
#pragma GCC unroll 16
  for (int i = 0; i < kLanes; ++i) square[i] = Load(from[i] + from_column);
  Transpose(square);
#pragma GCC unroll 16
  for (int i = 0; i < kLanes; ++i) Store(square[i], to[i] + to_column);
}

template <typename Keys>
struct RowPanel {
  using Coverage = typename Keys::Coverage;

  // Lanes past the block's last row repeat it.
  void Start(const RowBlock& block, int first_row) {
    const int last_row = Min(first_row + kTileColumns, block.rows) - 1;
    const int columns = RoundUp(last_row + 1 - first_row, kLanes);
    for (int column = 0; column < columns; column += kLanes) {
      float words[kLanes][Coverage::kWidestKey];
      for (int i = 0; i < kLanes; ++i)
        Keys::LoadQuery(block, Min(first_row + column + i, last_row), words[i]);
      for (int i = 0; i < Keys::DepthOf(block); i += kLanes)
        TransposeSquare(words, i, queries + i, column);
    }
    for (int column = 0; column < columns; ++column) {
      const int row = Min(first_row + column, last_row);
      const int half = column / kLanes;
      const int lane = column % kLanes;
      const KeyRange visible = block.VisibleKeys(row);
      largest[half][lane] = -kInfinity;
      total[half][lane] = 0;
      positions[half][lane] = block.PositionOf(row);
      slopes[half][lane] = block.SlopeOf(row);
      rows[half][lane] = row;
      begins[half][lane] = visible.begin;
      ends[half][lane] = visible.end;
    }
    std::memset(sums, 0, block.attention.value_size * sizeof(sums[0]));
    seen_by_any = block.KeysOfAny(first_row, last_row);
    seen_by_all = block.KeysOfAny(last_row, first_row);
  }

  // Turns scores into weights, and rescales what has been summed so far.
  void UpdateSoftmax(const RowBlock& block, int half, KeyRange keys,
                     float (*scores)[kTileColumns]) {
    const int count = keys.end - keys.begin;
    const int column = half * kLanes;
    const bool is_plain = keys.begin >= seen_by_all.begin &&
                          keys.end <= seen_by_all.end &&
                          block.attention.softcap == 0 &&
                          !block.attention.slopes && !block.MeetsTree(keys.end);
    Vec peak = largest[half];
    for (int i = 0; i < count; ++i) {
      Vec x = Load(&scores[i][column]);
      if (!is_plain) {
        x = Adjusted(block, half, keys.begin + i, x);
        Store(x, &scores[i][column]);
      }
      peak = Larger(x, peak);
    }
    const Vec shift = Shift(peak);
    Vec added = {};
    for (int i = 0; i < count; ++i) {
      const Vec weight = Exp(Load(&scores[i][column]) - shift);
      Store(weight, &scores[i][column]);
      added += weight;
    }
    // A row that has seen no key has nothing to rescale.
    if (Any((peak != largest[half]) & (largest[half] != -kInfinity))) {
      const Vec decay = Exp(largest[half] - shift);
      total[half] *= decay;
      for (int i = 0; i < block.attention.value_size; ++i)
        Store(Load(&sums[i][column]) * decay, &sums[i][column]);
    }
    total[half] += added;
    largest[half] = peak;
  }

  // With the soft cap, ALiBi and the masks applied.
  INFINI_OPS_INLINE Vec Adjusted(const RowBlock& block, int half, int key,
                                 Vec x) const {
    x = block.Adjust(x, slopes[half],
                     positions[half] - static_cast<float>(key));
    if (block.MeetsTree(key + 1))
      x = block.MaskByTree(x, rows[half], IntVec{} + key);
    return (key >= begins[half]) & (key < ends[half]) ? x : Splat(-kInfinity);
  }

  float queries[Coverage::kWidestKey][kTileColumns];
  float sums[Coverage::kWidestValue][kTileColumns];
  // For each half of the panel.
  Vec largest[2];
  Vec total[2];
  Vec positions[2];
  Vec slopes[2];
  IntVec rows[2];
  IntVec begins[2];
  IntVec ends[2];
  KeyRange seen_by_any;
  KeyRange seen_by_all;
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_ATTENTION_ROW_PANEL_H_
