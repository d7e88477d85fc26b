// Attention for decode, over one span of keys. Too few rows share a key to fill
// the lanes, so channels lie across them. A token's KV heads lie side by side,
// so a thread takes several at once, and reads whole tokens in order. Bound by
// memory.

#ifndef INFINI_OPS_NATIVE_CPU_OPS_ATTENTION_FEW_ROWS_H_
#define INFINI_OPS_NATIVE_CPU_OPS_ATTENTION_FEW_ROWS_H_

#include "native/cpu/ops/attention/row_block.h"
#include "native/cpu/ops/attention/streams.h"
#include "native/cpu/scratch.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

inline constexpr int kFewRows = 8;

// Up to `kSlots` keys. Each stream has a run of them, and slots past the end
// repeat the last key.
template <typename T>
struct KeyBlock {
  void Locate(const RowBlock& block, KeyRange span) {
    range = {span.begin, Min(span.begin + kSlots, span.end)};
    steps = CeilDiv(range.end - range.begin, kStreams);
    for (int slot = 0; slot < steps * kStreams; ++slot)
      block.Locate(Min(KeyIn(slot), range.end - 1), 1, keys + slot,
                   values + slot);
  }

  template <typename Slot>
  Slot KeyIn(Slot slot) const {
    static_assert(kStreams == 4);
    return range.begin + (slot & 3) * steps + (slot >> 2);
  }

  KeyRange range;
  int steps;
  const T* keys[kSlots];
  const T* values[kSlots];
};

// Turns a row's scores into weights, and rescales what it has summed so far.
template <typename T>
void UpdateSoftmax(const RowBlock& block, int row, const KeyBlock<T>& keys,
                   RowState& state) {
  const KeyRange visible = block.VisibleKeys(row);
  const int end = Min(visible.end, keys.range.end);
  const int slots = keys.steps * kStreams;
  const float scale = block.ScoreScale();
  const Vec slope = Splat(block.SlopeOf(row));
  const float position = block.PositionOf(row);
  Vec largest = Splat(state.largest);
  for (int i = 0; i < slots; i += kLanes) {
    const IntVec slot = LaneIndices() + i;
    const IntVec key = keys.KeyIn(slot);
    Vec x = block.Adjust(Load(state.scores + i) * scale, slope,
                         position - __builtin_convertvector(key, Vec));
    if (block.MeetsTree(end)) x = block.MaskByTree(x, IntVec{} + row, key);
    const Vec masked = (key >= visible.begin) & (key < end) & (slot < slots)
                           ? x
                           : Splat(-kInfinity);
    Store(masked, state.scores + i);
    largest = Larger(masked, largest);
  }
  largest = Splat(LargestOf(largest));
  const Vec shift = Shift(largest);
  Vec total = {};
  for (int i = 0; i < slots; i += kLanes) {
    const Vec weight = Exp(Load(state.scores + i) - shift);
    Store(weight, state.scores + i);
    total += weight;
  }
  if (largest[0] != state.largest) {
    const Vec decay = Exp(state.largest - shift);
    for (int i = 0; i < block.attention.value_size; i += kLanes)
      Store(Load(state.sums + i) * decay, state.sums + i);
    state.total *= decay[0];
    state.largest = largest[0];
  }
  state.total += SumOf(total);
}

// The rows of `first`, in its own KV head and the following ones.
template <typename T>
class FewRows {
 public:
  FewRows(const RowBlock& first, int kv_heads)
      : first_(first),
        attention_(first.attention),
        kv_heads_(kv_heads),
        steps_ahead_(Clamp<int>(
            kBytesAhead / (kv_heads * attention_.head_size * sizeof(T)), 1,
            kSteps)),
        states_(ThreadScratch<RowState>(static_cast<size_t>(kv_heads) *
                                        first.rows)) {}

  // Calls `finish(head, row, sums, largest, total)` for each row.
  template <typename Finish>
  void Attend(KeyRange span, Finish finish) {
    ForEachRow(
        [&](int head, int row, RowState& state) { Start(head, row, state); });
    KeyBlock<T> blocks[2];
    blocks[0].Locate(first_, span);
    for (int turn = 0; blocks[turn].steps > 0; turn ^= 1) {
      const KeyBlock<T>& now = blocks[turn];
      KeyBlock<T>& next = blocks[turn ^ 1];
      next.Locate(first_, {now.range.end, span.end});
      const Side keys{now.keys, now.steps, attention_.k.head_stride};
      const Side values{now.values, now.steps, attention_.v.head_stride};
      Sweep<true>(keys, values);
      ForEachRow([&](int head, int row, RowState& state) {
        UpdateSoftmax(first_.After(head), row, now, state);
      });
      Sweep<false>(values, next.steps > 0
                               ? Side{next.keys, next.steps, keys.head_stride}
                               : values);
    }
    ForEachRow([&](int head, int row, const RowState& state) {
      float sums[kMaxHeadSize];
      RestoreOrder<T>(state.sums, attention_.value_size, sums);
      finish(head, row, sums, state.largest, state.total);
    });
  }

 private:
  static constexpr int kBytesAhead = 1024;  // In each stream.

  // A block's keys, or its values.
  struct Side {
    const T* const* vectors;
    int steps;
    int64_t head_stride;
  };

  template <typename Body>
  void ForEachRow(Body body) const {
    for (int head = 0; head < kv_heads_; ++head) {
      for (int row = 0; row < first_.rows; ++row)
        body(head, row, states_[head * first_.rows + row]);
    }
  }

  void Start(int head, int row, RowState& state) const {
    first_.After(head).VisitRun(attention_.q, row, [&](auto query) {
      WidenInPairs<T>(query, attention_.head_size, state.query);
    });
    std::memset(state.sums, 0, sizeof(state.sums));
    std::memset(state.scores, 0, sizeof(state.scores));
    state.largest = -kInfinity;
    state.total = 0;
  }

  // Scores the keys, or adds the values. Its last steps fetch the start of
  // `then`.
  template <bool kScores>
  [[gnu::noinline]] void Sweep(Side side, Side then) const {
    const int size = kScores ? attention_.head_size : attention_.value_size;
    const int rows = first_.rows;
    [[maybe_unused]] WidenedStep widened;
    for (int step = 0; step < side.steps; ++step) {
      const int beyond = step + steps_ahead_ - side.steps;
      const Side& ahead = beyond < 0 ? side : then;
      const int ahead_step =
          beyond < 0 ? step + steps_ahead_ : Min(beyond, then.steps - 1);
      for (int head = 0; head < kv_heads_; ++head) {
        const StepVectors<T> vectors{
            side.vectors + step * kStreams, head * side.head_stride,
            ahead.vectors + ahead_step * kStreams, head * ahead.head_stride};
        RowState* const states = states_ + head * rows;
        if constexpr (sizeof(T) == 1) {
          TakeStep<kScores>(widened.Of(vectors, size), size, step, states,
                            rows);
        } else {
          TakeStep<kScores>(vectors, size, step, states, rows);
        }
      }
    }
  }

  const RowBlock& first_;
  const Attention& attention_;
  const int kv_heads_;
  const int steps_ahead_;
  RowState* const states_;
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_ATTENTION_FEW_ROWS_H_
