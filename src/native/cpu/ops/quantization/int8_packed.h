// The integer product for several tokens. Threads share blocks of the output.
// Each takes a stretch of a tile into its L1 cache, with the terms as floats
// and the codes as bytes, and passes the tokens over it. Bound by the integer
// multiply rate.

#ifndef INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_INT8_PACKED_H_
#define INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_INT8_PACKED_H_

#include "native/cpu/ops/quantization/int8_dots.h"
#include "native/cpu/ops/quantization/int8_outputs.h"
#include "native/cpu/scratch.h"
#include "native/cpu/simd/tiles.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

template <typename Dots>
class Int8Packed {
 public:
  using Input = typename Dots::Input;

  // `inputs` starts each token's blocks.
  static void Multiply(const WeightTiles& tiles, Run<const Input> inputs,
                       const Int8Outputs& outputs) {
    const int64_t m = outputs.tokens();
    const int64_t height =
        RoundUp(CeilDiv(m, CeilDiv(m, kTaskTokens)), kMostTokens);
    const int64_t across = CeilDiv(tiles.weight().rows, kTaskColumns);
    const int64_t work = height * tiles.weight().depth();
    ParallelForEach(CeilDiv(m, height) * across, work, [&](int64_t task) {
      const int64_t token = task / across * height;
      const Range tokens{token, Min(height, m - token)};
      const int64_t column = task % across * kTaskColumns;
      Int8Packed& packed = *ThreadScratch<Int8Packed>();
      packed.Sum(tiles, column, {&inputs[token], inputs.stride}, tokens.count);
      outputs.Finish(tokens, {column, kTaskColumns},
                     {packed.sums_[0], kTaskColumns});
    });
  }

 private:
  static constexpr int kBits = Dots::kBits;
  static constexpr int kBlock = Dots::kBlock;
  static constexpr int kStretch = 512;
  static constexpr int kTaskTokens = 256;
  static constexpr int kTaskColumns = 4 * kTileHeight;

  void Sum(const WeightTiles& tiles, int64_t first_column,
           Run<const Input> inputs, int64_t tokens) {
    std::memset(sums_, 0, tokens * sizeof(sums_[0]));
    const int64_t depth = tiles.weight().depth();
    const int64_t columns =
        Min<int64_t>(tiles.weight().rows - first_column, kTaskColumns);
    for (int64_t column = 0; column < columns; column += kTileHeight) {
      const WeightTile tile = tiles.At(first_column + column);
      for (int64_t place = 0; place < depth; place += kStretch) {
        blocks_ = Min<int64_t>(depth - place, kStretch) / kBlock;
        LoadStretch(tile, place);
        const uint8_t* const upcoming = tile.CodesAt(place + blocks_ * kBlock);
        ForEachGroup<kMostTokens>(tokens, [&](int64_t token, auto count) {
          AddStretch<count()>({&inputs[token] + place / kBlock, inputs.stride},
                              &sums_[token][column], upcoming);
        });
      }
    }
  }

  [[gnu::flatten]] void LoadStretch(const WeightTile& tile, int64_t place) {
    VisitTerms(Int8ScaleTypes{}, tile.weight, [&](auto kind) {
      const decltype(kind) stored(tile);
      BlockWalk walk(tile.weight, place, kBlock);
      for (int64_t i = 0; i < blocks_; ++i, walk.Step())
        terms_[i] = Dots::TermsAt(stored, walk);
    });
    const uint8_t* from = tile.CodesAt(place);
    for (int64_t i = 0; i < blocks_; ++i, from += BytesOf(kBits, kBlock)) {
#pragma GCC unroll 32
      for (int j = 0; j < kBlock / 4 * kTileVectors; ++j) {
        codes_[i][j] = LoadQuad<kBits>(from + j % kTileVectors * sizeof(Vec),
                                       j / kTileVectors);
      }
    }
  }

  template <int kTokens>
  [[gnu::flatten, gnu::noinline]] void AddStretch(
      Run<const Input> inputs, float* sums, const uint8_t* upcoming) const {
    for (int64_t i = 0, blocks = blocks_; i < blocks; ++i, ++inputs.data) {
      Prefetch<BytesOf(kBits, kBlock)>(upcoming + i * BytesOf(kBits, kBlock));
      Dots::template AddBlock<kTokens, 8>(
          reinterpret_cast<const uint8_t*>(codes_[i]), terms_[i], inputs,
          {sums, kTaskColumns});
    }
  }

  BitsVec codes_[kStretch / kBlock][kBlock / 4 * kTileVectors];
  BlockTerms terms_[kStretch / kBlock];
  float sums_[kTaskTokens][kTaskColumns];
  int64_t blocks_;  // In the stretch.
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_INT8_PACKED_H_
