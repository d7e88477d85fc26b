#ifndef INFINI_OPS_NATIVE_CPU_OPS_ATTENTION_MANY_ROWS_H_
#define INFINI_OPS_NATIVE_CPU_OPS_ATTENTION_MANY_ROWS_H_

// Attention for prefill and MLA. Rows lie across the lanes, so the softmax
// needs no sums within a vector, and keys and values are only widened, never
// transposed. Bound by the multiply-add rate.
//
// Blocks of keys start at multiples of `kKeyBlock`, and a hidden key adds
// exactly 0. So a row's bits do not depend on the rows beside it.

#include "native/cpu/ops/attention/row_panel.h"
#include "native/cpu/scratch.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

// A block's rows come in panels, which share each widened key.
inline constexpr int kManyRows = 256;
inline constexpr int kKeysAhead = 4;

// Up to `kKeyBlock` keys and their values, as floats.
template <typename Coverage>
struct WidenedKeys {
  static constexpr int kStride = Coverage::kWidestKey + 16;
  static constexpr bool kIsLatent = std::is_same_v<Coverage, LatentCoverage>;

  template <typename T>
  void Fill(const RowBlock& block, int first, int count) {
    const int head_size = block.attention.head_size;
    const T* stored_keys[kKeyBlock];
    const T* stored_values[kKeyBlock];
    block.Locate(first, count, stored_keys, stored_values);
    for (int i = 0; i < count; ++i) {
      // A head's vectors lie too far apart for the hardware to fetch ahead.
      for (int j = 0; j < head_size && i + kKeysAhead < count;
           j += kLineOf<T>) {
        Prefetch(stored_keys[i + kKeysAhead] + j);
        if (!kIsLatent) Prefetch(stored_values[i + kKeysAhead] + j);
      }
      WidenRun(Run<const T>{stored_keys[i], 1}, head_size, Key(i));
      if (kIsLatent) continue;
      WidenRun(Run<const T>{stored_values[i], 1}, block.attention.value_size,
               Value(i));
    }
  }

  float* Key(int i) { return vectors[i]; }
  float* Value(int i) { return vectors[kIsLatent ? i : kKeyBlock + i]; }

  float vectors[kIsLatent ? kKeyBlock : 2 * kKeyBlock][kStride];
};

template <typename Coverage>
struct ManyRowsScratch {
  // Takes a panel through `keys`, of the block that starts at `first`.
  template <bool kIsHalf>
  void Advance(const RowBlock& block, RowPanel<Coverage>& panel, int first,
               KeyRange keys) {
    constexpr int kStride = WidenedKeys<Coverage>::kStride;
    const int count = keys.end - keys.begin;
    MultiplyPanel<kStride, 1, Words::kFloats, kIsHalf>(
        widened.Key(keys.begin - first), count, panel.queries[0],
        block.attention.head_size, false, scores[0]);
    for (int half = 0; half < (kIsHalf ? 1 : 2); ++half)
      panel.UpdateSoftmax(block, half, keys, scores);
    MultiplyPanel<1, kStride, Words::kFloats, kIsHalf>(
        widened.Value(keys.begin - first), block.attention.value_size,
        scores[0], count, true, panel.sums[0]);
  }

  RowPanel<Coverage> panels[kManyRows / kTileColumns];
  WidenedKeys<Coverage> widened;
  float scores[kKeyBlock][kTileColumns];
};

// Calls `finish(row, sums, largest, total)` for each row.
template <typename T, typename Coverage, typename Finish>
void AttendManyRows(const RowBlock& block, KeyRange range, Finish finish) {
  auto& scratch = *ThreadScratch<ManyRowsScratch<Coverage>>();
  const int panels = CeilDiv(block.rows, kTileColumns);
  for (int i = 0; i < panels; ++i)
    scratch.panels[i].Start(block, i * kTileColumns);

  for (int first = range.begin, end = 0; first < range.end; first = end) {
    end = Min(RoundUp(first + 1, kKeyBlock), range.end);
    scratch.widened.template Fill<T>(block, first, end - first);
    for (int i = 0; i < panels; ++i) {
      RowPanel<Coverage>& panel = scratch.panels[i];
      const KeyRange seen{Max(first, panel.seen_by_any.begin),
                          Min(end, panel.seen_by_any.end)};
      if (seen.begin >= seen.end) continue;
      if (block.rows - i * kTileColumns <= kLanes) {
        scratch.template Advance<true>(block, panel, first, seen);
      } else {
        scratch.template Advance<false>(block, panel, first, seen);
      }
    }
  }

  for (int row = 0; row < block.rows; ++row) {
    const RowPanel<Coverage>& panel = scratch.panels[row / kTileColumns];
    const int column = row % kTileColumns;
    finish(row, Run<const float>{&panel.sums[0][column], kTileColumns},
           panel.largest[column / kLanes][column % kLanes],
           panel.total[column / kLanes][column % kLanes]);
  }
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_ATTENTION_MANY_ROWS_H_
