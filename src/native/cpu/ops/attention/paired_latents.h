#ifndef INFINI_OPS_NATIVE_CPU_OPS_ATTENTION_PAIRED_LATENTS_H_
#define INFINI_OPS_NATIVE_CPU_OPS_ATTENTION_PAIRED_LATENTS_H_

// What `WidenedKeys` is, for bfloat16 queries and dot products of pairs, which
// run at twice the rate. bfloat16 holds every float8, so the scores lose
// nothing. The weights are rounded to it, as they are for tensor cores.

#include "native/cpu/ops/attention/row_block.h"
#include "native/cpu/simd/pairs.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

// Latent attention has no window, so a panel's `keys` always begin at 0.
struct PairedLatents {
  using Coverage = LatentCoverage;
  static constexpr int kKeys = 96;
  static constexpr int kKeyStride = Coverage::kWidestKey / 2 + 16;
  static constexpr int kValueStride = Coverage::kWidestKey + 16;

  // Stores a chunk as bfloat16, padded with zeros. Returns its bits as floats.
  template <typename T, typename Chunk>
  INFINI_OPS_INLINE static BitsVec StorePairs(Run<const T> from, Chunk chunk,
                                              float* words) {
    const auto bits = BitCast<BitsVec>(Load(from, chunk));
    const HalfVec halves = Truncate(bits >> 16);
    std::memcpy(words + chunk.first / 2, &halves, sizeof(halves));
    return bits;
  }

  static int DepthOf(const RowBlock& block) {
    return CeilDiv(block.attention.head_size, 2);
  }

  static void LoadQuery(const RowBlock& block, int row, float* words) {
    const Run<const BFloat16> query{
        block.VectorOf<BFloat16>(block.attention.q, row), 1};
    const int64_t ahead = 4 * block.attention.q.head_stride;
    ForEachChunk(block.attention.head_size, true, [=](auto chunk) {
      Prefetch(query.data + ahead + chunk.first);
      StorePairs(query, chunk, words);
    });
  }

  template <typename T>
  void Fill(const RowBlock& block, int first, int count) {
    const int size = block.attention.head_size;
    const T* stored[kKeys];
    block.Locate(first, count, stored, stored);
    for (int i = 0; i < count; i += 2) {
      FetchAhead(stored, i, count, size);
      FetchAhead(stored, i + 1, count, size);
      const Run<const T> even{stored[i], 1};
      // A last key stands in for its partner, whose weight is 0.
      const Run<const T> odd{stored[Min(i + 1, count - 1)], 1};
      ForEachChunk(size, true, [=, &latents = *this](auto chunk) {
        const BitsVec low = StorePairs(even, chunk, latents.channel_pairs[i]);
        const BitsVec high =
            StorePairs(odd, chunk, latents.channel_pairs[i + 1]);
        Store(BitCast<Vec>(low >> 16 | (high & 0xffff0000U)),
              &latents.key_pairs[i / 2][chunk.first]);
      });
    }
  }

  template <bool kIsHalf>
  void Score(const RowBlock& block, KeyRange keys, const float* queries,
             float (*scores)[kTileColumns]) {
    MultiplyPanel<kKeyStride, 1, Words::kBFloat16Pairs, kIsHalf>(
        channel_pairs[0], keys.end, queries, DepthOf(block), false, scores[0]);
    // Scaling the queries would round them.
    const float scale = block.ScoreScale();
    for (int key = 0; key < keys.end; ++key) {
      for (int i = 0; i < (kIsHalf ? kLanes : kTileColumns); i += kLanes)
        Store(Load(&scores[key][i]) * scale, &scores[key][i]);
    }
  }

  template <bool kIsHalf>
  void AddValues(const RowBlock& block, KeyRange keys,
                 float (*weights)[kTileColumns], float* sums) {
    for (int key = 0; key < keys.end; key += 2) {
      for (int i = 0; i < (kIsHalf ? kLanes : kTileColumns); i += kLanes) {
        const Vec odd = key + 1 < keys.end ? Load(&weights[key + 1][i]) : Vec{};
        Store(NarrowAlternately(Load(&weights[key][i]), odd),
              &weights[key / 2][i]);
      }
    }
    MultiplyPanel<1, kValueStride, Words::kBFloat16Pairs, kIsHalf>(
        key_pairs[0], block.attention.value_size, weights[0],
        CeilDiv(keys.end, 2), true, sums);
  }

  // A word holds neighbours along the dimension that its product sums over.
  float channel_pairs[kKeys][kKeyStride];
  float key_pairs[kKeys / 2][kValueStride];
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_ATTENTION_PAIRED_LATENTS_H_
