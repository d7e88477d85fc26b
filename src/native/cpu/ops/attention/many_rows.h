#ifndef INFINI_OPS_NATIVE_CPU_OPS_ATTENTION_MANY_ROWS_H_
#define INFINI_OPS_NATIVE_CPU_OPS_ATTENTION_MANY_ROWS_H_

// Attention for prefill and MLA. Rows lie across the lanes, so the softmax
// needs no sums within a vector. `Keys` holds a block of keys and values, and
// multiplies by them. Bound by the multiply-add rate.
//
// Blocks of keys start at multiples of `Keys::kKeys`, and a hidden key adds
// exactly 0. So a row's bits do not depend on the rows beside it.

#include "native/cpu/ops/attention/row_panel.h"
#include "native/cpu/scratch.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

// A block's rows come in panels, which share each block of keys.
inline constexpr int kManyRows = 256;

template <typename Keys>
struct ManyRowsScratch {
  // Takes a panel through `seen`, of the block that starts at `first`.
  template <bool kIsHalf>
  void Advance(const RowBlock& block, RowPanel<Keys>& panel, int first,
               KeyRange seen) {
    const KeyRange filled{seen.begin - first, seen.end - first};
    keys.template Score<kIsHalf>(block, filled, panel.queries[0], scores);
    for (int half = 0; half < (kIsHalf ? 1 : 2); ++half)
      panel.UpdateSoftmax(block, half, seen, scores);
    keys.template AddValues<kIsHalf>(block, filled, scores, panel.sums[0]);
  }

  RowPanel<Keys> panels[kManyRows / kTileColumns];
  Keys keys;
  float scores[Keys::kKeys][kTileColumns];
};

// Calls `finish(row, sums, largest, total)` for each row.
template <typename T, typename Keys, typename Finish>
void AttendManyRows(const RowBlock& block, KeyRange range, Finish finish) {
  auto& scratch = *ThreadScratch<ManyRowsScratch<Keys>>();
  const int panels = CeilDiv(block.rows, kTileColumns);
  for (int i = 0; i < panels; ++i)
    scratch.panels[i].Start(block, i * kTileColumns);

  for (int first = range.begin, end = 0; first < range.end; first = end) {
    end = Min(RoundUp(first + 1, Keys::kKeys), range.end);
    scratch.keys.template Fill<T>(block, first, end - first);
    for (int i = 0; i < panels; ++i) {
      RowPanel<Keys>& panel = scratch.panels[i];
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

  for (int first = 0; first < block.rows; first += kLanes) {
    const RowPanel<Keys>& panel = scratch.panels[first / kTileColumns];
    const int half = first / kLanes % 2;
    float sums[kLanes][Keys::Coverage::kWidestValue];
    for (int i = 0; i < block.attention.value_size; i += kLanes)
      TransposeSquare(panel.sums + i, half * kLanes, sums, i);
    for (int lane = 0; lane < Min(kLanes, block.rows - first); ++lane) {
      finish(first + lane, sums[lane], panel.largest[half][lane],
             panel.total[half][lane]);
    }
  }
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_ATTENTION_MANY_ROWS_H_
