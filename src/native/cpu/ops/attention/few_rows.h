#ifndef INFINI_OPS_NATIVE_CPU_OPS_ATTENTION_FEW_ROWS_H_
#define INFINI_OPS_NATIVE_CPU_OPS_ATTENTION_FEW_ROWS_H_

// Attention for decode. Too few rows share a key to fill the lanes, so
// channels lie across them, and keys and values are read once, where they lie.
// A token's KV heads lie side by side, so a thread takes several in turns.
// Bound by memory.

#include "native/cpu/ops/attention/row_block.h"
#include "native/cpu/scratch.h"
#include "native/cpu/simd/dots.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

inline constexpr int kFewRows = 8;

struct FewRowsState {
  float queries[kFewRows][kMaxHeadSize];
  float sums[kFewRows][kMaxHeadSize];
  float scores[kFewRows][kKeyBlock];
  float largest[kFewRows];
  float total[kFewRows];
};

// Turns a row's scores into weights, and rescales what it has summed so far.
inline void UpdateSoftmax(const RowBlock& block, int row, KeyRange keys,
                          FewRowsState& state) {
  const KeyRange visible = block.VisibleKeys(row);
  const int end = Min(visible.end, keys.end);
  float* const scores = state.scores[row];
  const float scale = block.ScoreScale();
  Vec largest = Splat(state.largest[row]);
  for (int i = 0; i < keys.end - keys.begin; i += kLanes) {
    const IntVec key = LaneIndices() + (keys.begin + i);
    const Vec x =
        block.Adjust(Load(scores + i) * scale, Splat(block.SlopeOf(row)),
                     block.PositionOf(row) - __builtin_convertvector(key, Vec));
    const Vec masked =
        (key >= visible.begin) & (key < end) ? x : Splat(-kInfinity);
    Store(masked, scores + i);
    largest = Larger(masked, largest);
  }
  largest = Splat(LargestOf(largest));
  const Vec shift = Shift(largest);
  Vec total = {};
  for (int i = 0; i < keys.end - keys.begin; i += kLanes) {
    const Vec weight = Exp(Load(scores + i) - shift);
    Store(weight, scores + i);
    total += weight;
  }
  const Vec decay = Exp(state.largest[row] - shift);
  for (int i = 0; i < block.attention.value_size; i += kLanes) {
    Store(Load(&state.sums[row][i]) * decay, &state.sums[row][i]);
  }
  state.total[row] = state.total[row] * decay[0] + SumOf(total);
  state.largest[row] = largest[0];
}

// Adds the weighted values to `kVectors` chunks of each of `kRows` rows.
template <int kRows, int kVectors, typename T, typename Chunk>
void AddValues(Vectors<T> values, int count, int64_t first_row,
               Chunk first_chunk, FewRowsState& state) {
  Vec sums[kRows][kVectors] = {};
  for (int key = 0; key < count; ++key) {
    Chunk chunk = first_chunk;
#pragma GCC unroll 4
    for (int i = 0; i < kVectors; ++i, chunk.first += kLanes) {
      if (i * kLanes % kLineOf<T> == 0)
        Prefetch(values.upcoming[key] + chunk.first);
      const Vec value = Load(Run<const T>{values.now[key], 1}, chunk);
#pragma GCC unroll 4
      for (int row = 0; row < kRows; ++row) {
        sums[row][i] = MulAdd(Splat(state.scores[first_row + row][key]), value,
                              sums[row][i]);
      }
    }
  }
#pragma GCC unroll 4
  for (int row = 0; row < kRows; ++row) {
    float* to = &state.sums[first_row + row][first_chunk.first];
#pragma GCC unroll 4
    for (int i = 0; i < kVectors; ++i, to += kLanes) {
      Store(Load(to) + sums[row][i], to);
    }
  }
}

template <typename T>
void StartRows(const RowBlock& block, FewRowsState& state) {
  for (int row = 0; row < block.rows; ++row) {
    block.VisitRun(block.attention.q, row, [&](auto query) {
      WidenInPairs<T>(query, block.attention.head_size, state.queries[row]);
    });
    std::memset(state.sums[row], 0, sizeof(state.sums[row]));
    std::memset(state.scores[row], 0, sizeof(state.scores[row]));
    state.largest[row] = -kInfinity;
    state.total[row] = 0;
  }
}

// Where a block of keys and values lies.
template <typename T>
struct KeyBlock {
  const T* keys[kKeyBlock];
  const T* values[kKeyBlock];

  // Entry `i` becomes `key` of `from`, so many KV heads on.
  void Take(int i, const KeyBlock& from, int key, int heads,
            const Attention& attention) {
    keys[i] = from.keys[key] + heads * attention.k.head_stride;
    values[i] = from.values[key] + heads * attention.v.head_stride;
  }
};

template <typename T>
void AttendToBlock(const RowBlock& block, KeyRange range,
                   const KeyBlock<T>& now, const KeyBlock<T>& upcoming,
                   FewRowsState& state) {
  const int value_size = block.attention.value_size;
  const int count = range.end - range.begin;
  Dots<T>({state.queries[0], kMaxHeadSize}, block.rows,
          {now.keys, upcoming.keys}, count, block.attention.head_size,
          {state.scores[0], kKeyBlock});
  for (int row = 0; row < block.rows; ++row)
    UpdateSoftmax(block, row, range, state);
  const Vectors<T> values{now.values, upcoming.values};
  ForEachGroup<kRegisters / 8>(block.rows, [&](int64_t row, auto height) {
    constexpr int kRows = decltype(height)::value;
    ForEachGroup<4>(value_size / kLanes, [&](int64_t vector, auto width) {
      AddValues<kRows, width()>(values, count, row, WholeChunk{vector * kLanes},
                                state);
    });
    if (const int rest = value_size % kLanes) {
      AddValues<kRows, 1>(values, count, row,
                          PartialChunk{value_size - rest, rest}, state);
    }
  });
}

// Attends with the rows of `first` in its own KV head and the following ones.
template <typename T>
void AttendFewRows(const RowBlock& first, int kv_heads) {
  auto* const states = ThreadScratch<FewRowsState>(kv_heads);
  for (int head = 0; head < kv_heads; ++head)
    StartRows<T>(first.After(head), states[head]);

  const KeyRange range = first.KeysOfAny(0, first.rows - 1);
  KeyBlock<T> next = {};
  const auto locate_next = [&](int begin) {
    first.Locate(begin, Min(kKeyBlock, range.end - begin), next.keys,
                 next.values);
  };
  locate_next(range.begin);
  for (int begin = range.begin; begin < range.end; begin += kKeyBlock) {
    const KeyBlock<T> current = next;
    locate_next(begin + kKeyBlock);
    // The next block is fetched in the order of memory, a part with each head.
    int ahead_key = 0;
    int ahead_head = 0;
    for (int head = 0; head < kv_heads; ++head) {
      KeyBlock<T> now;
      KeyBlock<T> upcoming;
      for (int i = 0; i < kKeyBlock; ++i) {
        now.Take(i, current, i, head, first.attention);
        upcoming.Take(i, next, ahead_key, ahead_head, first.attention);
        if (++ahead_head == kv_heads) ahead_head = 0, ++ahead_key;
      }
      AttendToBlock(first.After(head),
                    {begin, Min(begin + kKeyBlock, range.end)}, now, upcoming,
                    states[head]);
    }
  }

  for (int head = 0; head < kv_heads; ++head) {
    FewRowsState& state = states[head];
    for (int row = 0; row < first.rows; ++row) {
      first.After(head).Finish(row, {state.sums[row], 1}, state.largest[row],
                               state.total[row]);
    }
  }
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_ATTENTION_FEW_ROWS_H_
