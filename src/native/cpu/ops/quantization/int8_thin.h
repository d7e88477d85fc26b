// The integer product for a few tokens. Codes and terms go from memory straight
// into registers. Bound by memory, which serves a core fastest when it reads
// several long streams, so a task takes tiles from different parts of the
// weight.

#ifndef INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_INT8_THIN_H_
#define INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_INT8_THIN_H_

#include "native/cpu/ops/quantization/int8_dots.h"
#include "native/cpu/ops/quantization/int8_outputs.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

inline constexpr int kMostStreams = 4;
// Each token unpacks the codes again, so with more it pays to keep them.
inline constexpr int kMostThinTokens = 3;

using ThinSums = float[kMostStreams][kMostThinTokens][kTileHeight];

// For the tiles that start at `columns`.
template <typename Dots, typename Terms>
[[gnu::flatten]] void SumStreams(const WeightTiles& tiles,
                                 const int64_t* columns, int count,
                                 Run<const typename Dots::Input> inputs,
                                 int tokens, ThinSums& sums) {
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
  BlockWalk walk(tiles.weight(), 0, Dots::kBlock);
  for (int64_t offset = 0; walk.place < depth;
       walk.Step(), offset += kBytes, ++inputs.data) {
    for (int i = 0; i < count; ++i) {
      const uint8_t* const codes = streams[i].codes + offset;
      Prefetch<kBytes>(codes + kCodesAhead);
      const BlockTerms terms = Dots::TermsAt(streams[i].terms, walk);
      int token = 0;
      do {
        Dots::template AddBlock<1, Dots::kBits>(
            codes, terms, {&inputs[token], 0}, {sums[i][token], 0});
      } while (++token < tokens);
    }
  }
}

template <typename Dots>
void MultiplyThinInt8(const WeightTiles& tiles,
                      Run<const typename Dots::Input> inputs,
                      const Int8Outputs& outputs) {
  const PackedWeight& weight = tiles.weight();
  auto sum_streams = SumStreams<Dots, TileTerms<Float16, ShiftKind::kNone>>;
  VisitTerms(Int8ScaleTypes{}, weight, [&](auto kind) {
    sum_streams = SumStreams<Dots, decltype(kind)>;
  });
  const auto tokens = static_cast<int>(outputs.tokens());
  const int64_t tile_count = CeilDiv(weight.rows, kTileHeight);
  // Fewer streams, where that is what it takes to give each thread a few tasks.
  const int64_t streams =
      Clamp<int64_t>(tile_count / (4 * ThreadCount()), 1, kMostStreams);
  const int64_t tasks = CeilDiv(tile_count, streams);
  ParallelForEach(tasks, streams * weight.depth(), [&](int64_t task) {
    int64_t columns[kMostStreams] = {};
    int count = 0;
    for (int64_t tile = task; tile < tile_count; tile += tasks)
      columns[count++] = tile * kTileHeight;
    ThinSums sums = {};
    sum_streams(tiles, columns, count, inputs, tokens, sums);
    for (int i = 0; i < count; ++i)
      outputs.Finish({0, tokens}, {columns[i], kTileHeight},
                     {sums[i][0], kTileHeight});
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_INT8_THIN_H_
