#ifndef INFINI_OPS_NATIVE_CPU_OPS_ATTENTION_MANY_ROWS_H_
#define INFINI_OPS_NATIVE_CPU_OPS_ATTENTION_MANY_ROWS_H_

// Attention for prefill. Rows lie across the lanes, so the softmax needs no
// sums within a vector, and keys and values are only widened, never
// transposed. Bound by the multiply-add rate.

#include "native/cpu/ops/attention/row_block.h"
#include "native/cpu/scratch.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

// A block's rows come in panels of `kTileColumns`, which share each widened
// key.
inline constexpr int kManyRows = 256;
inline constexpr int kKeysAhead = 4;
inline constexpr int kWidenedStride = kMaxHeadSize + 16;

struct RowPanel {
  float queries[kMaxHeadSize][kTileColumns];
  float sums[kMaxHeadSize][kTileColumns];
  // For each half of the panel.
  Vec largest[2];
  Vec total[2];
  Vec positions[2];
  Vec slopes[2];
  IntVec begins[2];
  IntVec ends[2];
  KeyRange seen_by_any;
  KeyRange seen_by_all;
};

struct ManyRowsScratch {
  RowPanel panels[kManyRows / kTileColumns];
  float keys[kKeyBlock][kWidenedStride];
  float values[kKeyBlock][kWidenedStride];
  float scores[kKeyBlock][kTileColumns];
};

// Lanes past the block's last row repeat it.
inline void StartPanel(const RowBlock& block, int first_row, RowPanel& panel) {
  const int head_size = block.attention.head_size;
  const float scale = block.ScoreScale();
  const int last_row = Min(first_row + kTileColumns, block.rows) - 1;
  for (int column = 0; column < kTileColumns; ++column) {
    const int row = Min(first_row + column, last_row);
    float query[kMaxHeadSize];
    block.VisitRun(block.attention.q, row,
                   [&](auto run) { WidenRun(run, head_size, query); });
    for (int i = 0; i < head_size; ++i) {
      panel.queries[i][column] = query[i] * scale;
    }
    const int half = column / kLanes;
    const int lane = column % kLanes;
    const KeyRange visible = block.VisibleKeys(row);
    panel.largest[half][lane] = -kInfinity;
    panel.total[half][lane] = 0;
    panel.positions[half][lane] = block.PositionOf(row);
    panel.slopes[half][lane] = block.SlopeOf(row);
    panel.begins[half][lane] = visible.begin;
    panel.ends[half][lane] = visible.end;
  }
  std::memset(panel.sums, 0,
              block.attention.value_size * sizeof(panel.sums[0]));
  panel.seen_by_any = block.KeysOfAny(first_row, last_row);
  panel.seen_by_all = block.KeysOfAny(last_row, first_row);
}

// Turns scores into weights, and rescales what has been summed so far.
inline void UpdateSoftmax(const RowBlock& block, KeyRange keys, RowPanel& panel,
                          float (*scores)[kTileColumns]) {
  const int count = keys.end - keys.begin;
  const bool is_plain = keys.begin >= panel.seen_by_all.begin &&
                        keys.end <= panel.seen_by_all.end &&
                        block.attention.softcap == 0 && !block.attention.slopes;
  for (int half = 0; half < 2; ++half) {
    const int column = half * kLanes;
    Vec largest = panel.largest[half];
    for (int i = 0; i < count; ++i) {
      Vec x = Load(&scores[i][column]);
      if (!is_plain) {
        const int key = keys.begin + i;
        x = block.Adjust(x, panel.slopes[half],
                         panel.positions[half] - static_cast<float>(key));
        x = (key >= panel.begins[half]) & (key < panel.ends[half])
                ? x
                : Splat(-kInfinity);
        Store(x, &scores[i][column]);
      }
      largest = Larger(x, largest);
    }
    const Vec shift = Shift(largest);
    Vec total = {};
    for (int i = 0; i < count; ++i) {
      const Vec weight = Exp(Load(&scores[i][column]) - shift);
      Store(weight, &scores[i][column]);
      total += weight;
    }
    if (Any(largest != panel.largest[half])) {
      const Vec decay = Exp(panel.largest[half] - shift);
      panel.total[half] *= decay;
      for (int i = 0; i < block.attention.value_size; ++i) {
        Store(Load(&panel.sums[i][column]) * decay, &panel.sums[i][column]);
      }
    }
    panel.total[half] += total;
    panel.largest[half] = largest;
  }
}

template <typename T>
void AttendManyRows(const RowBlock& block) {
  ManyRowsScratch& scratch = *ThreadScratch<ManyRowsScratch>();
  const int head_size = block.attention.head_size;
  const int value_size = block.attention.value_size;
  const int panels = CeilDiv(block.rows, kTileColumns);
  for (int i = 0; i < panels; ++i) {
    StartPanel(block, i * kTileColumns, scratch.panels[i]);
  }

  const KeyRange range = block.KeysOfAny(0, block.rows - 1);
  for (int first = range.begin; first < range.end; first += kKeyBlock) {
    const int count = Min(kKeyBlock, range.end - first);
    const T* keys[kKeyBlock];
    const T* values[kKeyBlock];
    block.Locate(first, count, keys, values);
    for (int i = 0; i < count; ++i) {
      // A head's vectors lie too far apart for the hardware to fetch ahead.
      for (int j = 0; j < head_size && i + kKeysAhead < count;
           j += kLineOf<T>) {
        Prefetch(keys[i + kKeysAhead] + j);
        Prefetch(values[i + kKeysAhead] + j);
      }
      WidenRun(Run<const T>{keys[i], 1}, head_size, scratch.keys[i]);
      WidenRun(Run<const T>{values[i], 1}, value_size, scratch.values[i]);
    }
    for (int i = 0; i < panels; ++i) {
      RowPanel& panel = scratch.panels[i];
      const int begin = Max(first, panel.seen_by_any.begin);
      const int end = Min(first + count, panel.seen_by_any.end);
      if (begin >= end) continue;
      MultiplyPanel<kWidenedStride, 1>(scratch.keys[begin - first], end - begin,
                                       panel.queries[0], head_size, false,
                                       scratch.scores[0]);
      UpdateSoftmax(block, {begin, end}, panel, scratch.scores);
      MultiplyPanel<1, kWidenedStride>(scratch.values[begin - first],
                                       value_size, scratch.scores[0],
                                       end - begin, true, panel.sums[0]);
    }
  }

  for (int row = 0; row < block.rows; ++row) {
    const RowPanel& panel = scratch.panels[row / kTileColumns];
    const int column = row % kTileColumns;
    block.Finish(row, {&panel.sums[0][column], kTileColumns},
                 panel.largest[column / kLanes][column % kLanes],
                 panel.total[column / kLanes][column % kLanes]);
  }
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_ATTENTION_MANY_ROWS_H_
