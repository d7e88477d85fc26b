#ifndef INFINI_OPS_NATIVE_CPU_OPS_ATTENTION_ROW_BLOCK_H_
#define INFINI_OPS_NATIVE_CPU_OPS_ATTENTION_ROW_BLOCK_H_

// What one thread attends to at a time: consecutive rows of one sequence and
// KV head. A row is a query and one head of the group, so the group shares
// each key.

#include <cmath>

#include "native/cpu/simd/math.h"
#include "native/cpu/simd/tiles.h"
#include "native/cpu/simd/writer.h"
#include "ops/attention/redo_row.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

struct RowBlock {
  int QueryOf(int row) const { return (first_row + row) / attention.group(); }
  int HeadOf(int row) const {
    return kv_head * attention.group() + (first_row + row) % attention.group();
  }

  // The same rows, so many KV heads on.
  RowBlock After(int heads) const {
    return {attention, sequence, kv_head + heads, first_row, rows};
  }

  template <typename T>
  T* VectorOf(const Heads& heads, int row) const {
    return attention.RowOf<T>(heads, sequence, QueryOf(row), HeadOf(row));
  }

  KeyRange VisibleKeys(int row) const {
    return attention.VisibleKeys(sequence, QueryOf(row));
  }

  // The keys that any of the rows from `first` to `last` sees.
  KeyRange KeysOfAny(int first, int last) const {
    return {VisibleKeys(first).begin, VisibleKeys(last).end};
  }

  // Whether the tree mask has a column for any key before `end`.
  bool MeetsTree(int end) const {
    return attention.tree_keys > 0 && end > attention.FirstTreeKey(sequence);
  }

  // Lane i holds the score of lane_rows[i] and keys[i].
  [[gnu::noinline]] Vec MaskByTree(Vec scores, IntVec lane_rows,
                                   IntVec keys) const {
    for (int i = 0; i < kLanes; ++i) {
      if (attention.TreeHides(sequence, QueryOf(lane_rows[i]), keys[i]))
        scores[i] = -kInfinity;
    }
    return scores;
  }

  float PositionOf(int row) const {
    return static_cast<float>(sequence.PositionOf(QueryOf(row)));
  }
  float SlopeOf(int row) const {
    return attention.SlopeOf(sequence.batch, HeadOf(row));
  }

  template <typename T>
  void Locate(int first_key, int count, const T** keys,
              const T** values) const {
    for (int i = 0; i < count; ++i) {
      const KeyPlace place = attention.PlaceOf(sequence, first_key + i);
      keys[i] = attention.k.At<T>(place.outer, place.token, kv_head);
      values[i] = attention.v.At<T>(place.outer, place.token, kv_head);
    }
  }

  // What turns a product with a stored key into a score.
  float ScoreScale() const {
    return attention.scale * attention.k_scales[kv_head];
  }

  // Calls `body` with a row's run in `heads`, the queries or the output.
  template <typename Body>
  void VisitRun(const Heads& heads, int row, Body body) const {
    VisitType(FloatTypes{}, attention.dtype, [&](auto type) {
      using T = decltype(type);
      body(Run<T>{VectorOf<T>(heads, row), 1});
    });
  }

  // Applies the soft cap and ALiBi to scaled scores.
  Vec Adjust(Vec scores, Vec slopes, Vec distances) const {
    if (attention.softcap > 0) {
      scores = Tanh(scores * (1 / attention.softcap)) * attention.softcap;
    }
    return attention.slopes ? MulAdd(-slopes, Abs(distances), scores) : scores;
  }

  // Stores a row from its weighted sum of values and its softmax's state. One
  // with no keys counts as not sound.
  void Finish(int row, const float* sums, float largest, float total) const {
    const Run<const float> run{sums, 1};
    Vec magnitudes = {};
    ForEachChunk(attention.value_size, true,
                 [&](auto chunk) { magnitudes += Abs(Load(run, chunk)); });
    const bool is_sound = std::abs(largest) < kLargestSoundScore &&
                          SumOf(magnitudes) < kLargestSoundSum;
    if (!is_sound) return Redo(row);
    const float decay =
        attention.sinks ? AddSink(attention.sinks[HeadOf(row)], largest, total)
                        : 1;
    const float scale = decay * attention.v_scales[kv_head] / total;
    VisitRun(attention.out, row, [&](auto out) {
      Writer().Write(
          out, attention.value_size, true,
          [=](auto chunk) { return Load(run, chunk) * scale; },
          out.data + 4 * attention.out.head_stride);
    });
    if (attention.lse.data != nullptr) {
      *VectorOf<float>(attention.lse, row) = largest + std::log(total);
    }
  }

  [[gnu::cold, gnu::noinline]] void Redo(int row) const {
    VisitTypes(FloatTypes{}, attention, [&](auto type, auto cache) {
      RedoRow<decltype(type), decltype(cache), LatentCoverage, 1>(
          attention, sequence, QueryOf(row), HeadOf(row), 0,
          [](double sum) { return sum; });
    });
  }

  const Attention& attention;
  Sequence sequence;
  int kv_head;
  int first_row;
  int rows;
};

// For a walk that is at vector `i`. They lie too far apart for the hardware to
// fetch ahead.
template <typename T>
INFINI_OPS_INLINE void FetchAhead(const T* const* vectors, int i, int count,
                                  int size) {
  constexpr int kAhead = 4;
  for (int j = 0; j < size && i + kAhead < count; j += kLineOf<T>)
    Prefetch(vectors[i + kAhead] + j);
}

// What to subtract from scores. While all are masked, -inf would give NaN.
INFINI_OPS_INLINE Vec Shift(Vec largest) {
  return largest == -kInfinity ? Vec{} : largest;
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_ATTENTION_ROW_BLOCK_H_
