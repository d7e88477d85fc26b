#ifndef INFINI_OPS_NATIVE_CPU_OPS_ATTENTION_WIDENED_KEYS_H_
#define INFINI_OPS_NATIVE_CPU_OPS_ATTENTION_WIDENED_KEYS_H_

// A block of keys and their values as floats, and a panel's two products with
// them. They are only widened, never transposed.

#include "native/cpu/ops/attention/row_block.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

template <typename KeyCoverage>
struct WidenedKeys {
  using Coverage = KeyCoverage;
  static constexpr int kKeys = 48;  // A multiple of every `kTileRows`.
  static constexpr int kStride = Coverage::kWidestKey + 16;
  static constexpr bool kIsLatent = std::is_same_v<Coverage, LatentCoverage>;

  // The 32-bit words of a query.
  static int DepthOf(const RowBlock& block) {
    return block.attention.head_size;
  }

  static void LoadQuery(const RowBlock& block, int row, float* words) {
    const float scale = block.ScoreScale();
    block.VisitRun(block.attention.q, row, [&](auto query) {
      ForEachChunk(DepthOf(block), true, [=](auto chunk) {
        Store(Load(query, chunk) * scale, words + chunk.first);
      });
    });
  }

  template <typename T>
  void Fill(const RowBlock& block, int first, int count) {
    const int head_size = block.attention.head_size;
    const T* stored_keys[kKeys];
    const T* stored_values[kKeys];
    block.Locate(first, count, stored_keys, stored_values);
    for (int i = 0; i < count; ++i) {
      FetchAhead(stored_keys, i, count, head_size);
      WidenRun(Run<const T>{stored_keys[i], 1}, head_size, Key(i));
      if (kIsLatent) continue;
      FetchAhead(stored_values, i, count, block.attention.value_size);
      WidenRun(Run<const T>{stored_values[i], 1}, block.attention.value_size,
               Value(i));
    }
  }

  // In both products, `keys` count from the first that was filled.
  template <bool kIsHalf>
  void Score(const RowBlock& block, KeyRange keys, const float* queries,
             float (*scores)[kTileColumns]) {
    MultiplyPanel<kStride, 1, Words::kFloats, kIsHalf>(
        Key(keys.begin), keys.end - keys.begin, queries, DepthOf(block), false,
        scores[0]);
  }

  template <bool kIsHalf>
  void AddValues(const RowBlock& block, KeyRange keys,
                 float (*weights)[kTileColumns], float* sums) {
    MultiplyPanel<1, kStride, Words::kFloats, kIsHalf>(
        Value(keys.begin), block.attention.value_size, weights[0],
        keys.end - keys.begin, true, sums);
  }

  float* Key(int i) { return vectors[i]; }
  float* Value(int i) { return vectors[kIsLatent ? i : kKeys + i]; }

  float vectors[kIsLatent ? kKeys : 2 * kKeys][kStride];
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_ATTENTION_WIDENED_KEYS_H_
