#ifndef INFINI_OPS_NATIVE_CPU_OPS_ATTENTION_FEW_ROWS_H_
#define INFINI_OPS_NATIVE_CPU_OPS_ATTENTION_FEW_ROWS_H_

// Attention for decode. Too few rows share a key to fill the lanes, so
// channels lie across them, and keys and values are read once, where they lie.
// Bound by memory.

#include "native/cpu/ops/attention/row_block.h"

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
  Vec largest = Splat(state.largest[row]);
  for (int i = 0; i < keys.end - keys.begin; i += kLanes) {
    const IntVec key = LaneIndices() + (keys.begin + i);
    const Vec x = block.Adjust(
        Load(scores + i) * block.attention.scale, Splat(block.SlopeOf(row)),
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
  for (int i = 0; i < block.attention.head_size; i += kLanes) {
    Store(Load(&state.sums[row][i]) * decay, &state.sums[row][i]);
  }
  state.total[row] = state.total[row] * decay[0] + SumOf(total);
  state.largest[row] = largest[0];
}

// Adds the weighted values to `kVectors` chunks of each of `kRows` rows.
template <int kRows, int kVectors, typename T, typename Chunk>
void AddValues(const T* const* values, int count, int64_t first_row,
               Chunk first_chunk, FewRowsState& state) {
  Vec sums[kRows][kVectors] = {};
  for (int key = 0; key < count; ++key) {
    Chunk chunk = first_chunk;
#pragma GCC unroll 4
    for (int i = 0; i < kVectors; ++i, chunk.first += kLanes) {
      const Vec value = Load(Run<const T>{values[key], 1}, chunk);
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

// A head's vectors lie too far apart for the hardware to fetch ahead.
template <typename T>
void Prefetch(const T* const* vectors, int count, int head_size) {
  for (int i = 0; i < count; ++i) {
    for (int offset = 0; offset < head_size; offset += 64 / sizeof(T)) {
      __builtin_prefetch(vectors[i] + offset, 0, 2);
    }
  }
}

template <typename T>
void AttendFewRows(const RowBlock& block) {
  const int head_size = block.attention.head_size;
  FewRowsState state;
  for (int row = 0; row < block.rows; ++row) {
    WidenRun(Run<T>{block.VectorOf<T>(block.attention.q, row), 1}, head_size,
             state.queries[row]);
    std::memset(state.sums[row], 0, sizeof(state.sums[row]));
    std::memset(state.scores[row], 0, sizeof(state.scores[row]));
    state.largest[row] = -kInfinity;
    state.total[row] = 0;
  }

  const KeyRange range = block.KeysOfAny(0, block.rows - 1);
  for (int first = range.begin; first < range.end; first += kKeyBlock) {
    const int count = Min(kKeyBlock, range.end - first);
    const T* keys[kKeyBlock];
    const T* values[kKeyBlock];
    block.Locate(first, count, keys, values);
    Prefetch(keys, count, head_size);
    Prefetch(values, count, head_size);
    Dots(state.queries[0], block.rows, kMaxHeadSize, keys, count, head_size,
         state.scores[0], kKeyBlock);
    for (int row = 0; row < block.rows; ++row) {
      UpdateSoftmax(block, row, {first, first + count}, state);
    }
    ForEachGroup<kRegisters / 8>(block.rows, [&](int64_t row, auto height) {
      constexpr int kRows = decltype(height)::value;
      const int whole = head_size / kLanes;
      ForEachGroup<4>(whole, [&](int64_t vector, auto width) {
        AddValues<kRows, width()>(values, count, row,
                                  WholeChunk{vector * kLanes}, state);
      });
      if (const int rest = head_size % kLanes) {
        AddValues<kRows, 1>(values, count, row,
                            PartialChunk{head_size - rest, rest}, state);
      }
    });
  }

  for (int row = 0; row < block.rows; ++row) {
    block.Finish<T>(row, {state.sums[row], 1}, state.largest[row],
                    state.total[row]);
  }
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_ATTENTION_FEW_ROWS_H_
