// The integer product for one token. Codes and terms go from memory straight
// into registers. Bound by memory, which serves most cores fastest when they
// read several long streams, so a task takes tiles from different parts of the
// weight.

#ifndef INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_INT8_THIN_H_
#define INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_INT8_THIN_H_

#include "native/cpu/isa.h"
#include "native/cpu/ops/quantization/int8_dots.h"
#include "native/cpu/ops/quantization/int8_outputs.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

inline constexpr int kMostStreams = 3;
// For `PrefersFewStreams`, in place of `kCodesAhead`.
inline constexpr int kOneStreamAhead = 4096;

// For the tiles that start at `columns`.
template <typename Dots, typename Terms>
[[gnu::flatten]] void SumStreams(const WeightTiles& tiles,
                                 const int64_t* columns, int count,
                                 const typename Dots::Input* input,
                                 float (*sums)[kTileHeight]) {
  constexpr int kBytes = BytesOf(Dots::kBits, Dots::kBlock);
  struct Stream {
    const uint8_t* codes;
    Terms terms;
  } streams[kMostStreams];
  for (int i = 0; i < count; ++i) {
    const WeightTile tile = tiles.At(columns[i]);
    streams[i] = {tile.CodesAt(0), Terms(tile)};
  }
  const int64_t depth = tiles.weight().depth();
  const bool is_one_stream = PrefersFewStreams();
  BlockWalk walk(tiles.weight(), 0, Dots::kBlock);
  for (int64_t offset = 0; walk.place < depth;
       walk.Step(), offset += kBytes, ++input) {
    // Each stream needs its own load instructions: a stride prefetcher follows
    // those, and one that hops among three can waste a third of the bandwidth.
#pragma GCC unroll 4
    for (int i = 0; i < kMostStreams; ++i) {
      if (i >= count) break;
      const uint8_t* const codes = streams[i].codes + offset;
      is_one_stream
          ? Prefetch<kBytes, /*kNonTemporal=*/true>(codes + kOneStreamAhead)
          : Prefetch<kBytes>(codes + kCodesAhead);
      const BlockTerms terms = Dots::TermsAt(streams[i].terms, walk);
      Dots::template AddBlock<1, Dots::kBits>(codes, terms, {input, 0},
                                              {sums[i], 0});
    }
  }
}

template <typename Dots>
void MultiplyOneToken(const WeightTiles& tiles,
                      const typename Dots::Input* input,
                      const Int8Outputs& outputs) {
  const PackedWeight& weight = tiles.weight();
  auto* sum_streams = &SumStreams<Dots, TileTerms<Float16, ShiftKind::kNone>>;
  VisitTerms(Int8ScaleTypes{}, weight, [&](auto kind) {
    sum_streams = SumStreams<Dots, decltype(kind)>;
  });
  const int64_t tile_count = CeilDiv(weight.rows, kTileHeight);
  // Fewer streams, where that is what it takes to give each thread a few tasks.
  const int64_t streams =
      Clamp<int64_t>(tile_count / (4 * ThreadCount()), 1,
                     PrefersFewStreams() ? 1 : kMostStreams);
  const int64_t tasks = CeilDiv(tile_count, streams);
  ParallelForEach(tasks, streams * weight.depth(), [&](int64_t task) {
    int64_t columns[kMostStreams] = {};
    int count = 0;
    for (int64_t tile = task; tile < tile_count; tile += tasks)
      columns[count++] = tile * kTileHeight;
    float sums[kMostStreams][kTileHeight] = {};
    sum_streams(tiles, columns, count, input, sums);
    for (int i = 0; i < count; ++i)
      outputs.Finish({0, 1}, {columns[i], kTileHeight}, {sums[i], 0});
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_INT8_THIN_H_
