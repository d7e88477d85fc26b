// The CPU products' format for a packed weight. It decodes to float32, so no
// weight is rounded to 16 bits. Thin products are bound by decoding.

#ifndef INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_FORMAT_H_
#define INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_FORMAT_H_

#include "native/cpu/ops/matmul/matrix.h"
#include "native/cpu/ops/quantization/terms.h"
#include "native/cpu/simd/dots.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

// Some channels of a tile, with each block's terms as floats.
struct Stretch {
  static constexpr int kLongest = 512;

  Stretch(const WeightTile& tile, int64_t place, int64_t length)
      : codes(tile.CodesAt(place)) {
    const PackedWeight& weight = tile.weight;
    VisitTerms(ScaleTypes{}, weight, [&](auto kind) {
      const decltype(kind) stored(tile);
      const float excess = ExcessOf(weight.type);
      BlockWalk walk(weight, place, BlockOf(weight.bits()));
      for (int i = 0; walk.place < place + length; ++i, walk.Step()) {
        stored.PrefetchAfter(walk.group, walk.place);
        for (int vector = 0; vector < kTileVectors; ++vector) {
          const int lane = vector * kLanes;
          terms[i][vector] = stored.At(walk.group, walk.place, lane, excess);
          if (!weight.has_row_scale()) continue;
          terms[i][vector].scale *=
              Load(tile.StartOf<float>(weight.row_scales, 1) + lane);
        }
      }
    });
  }

  // Calls `body(i, weights)` for each channel of a block, and a vector of rows.
  template <CodeType kType, typename Body>
  INFINI_OPS_INLINE void Decode(int64_t block, int vector, Body body) const {
    constexpr int kBits = BitsOf(kType);
    constexpr int kBlock = BlockOf(kBits);
    constexpr int kBytes = BytesOf(kBits, kBlock);
    const uint8_t* const words = codes + block * kBytes + vector * sizeof(Vec);
    Prefetch<kBytes>(words + kCodesAhead);
    const auto [zero, scale, minimum] = terms[block][vector];
#pragma GCC unroll 32
    for (int i = 0; i < kBlock; ++i) {
      const Vec values = ValueOf<kType>(LoadQuad<kBits>(words, i / 4), i % 4);
      body(i, MulAdd(values - zero, scale, minimum));
    }
  }

  const uint8_t* codes;
  GroupTerms<Vec> terms[kLongest / kCodeBlock][kTileVectors];
};

class Quantized {
 public:
  explicit Quantized(const WeightTiles& tiles) : tiles_(tiles) {}

  Quantized At(int64_t /*batch_offset*/) const { return *this; }

  template <typename T>
  static void PrepareRow(Run<T> row, int64_t depth, float* to) {
    WidenRun(row, depth, to);
  }

  // `first` starts a tile. `dots` are zero, and padded to whole tiles.
  void Dots(FloatRows rows, int64_t row_count, int64_t first, int64_t count,
            int64_t depth, FloatRows dots) const {
    for (int64_t column = 0; column < count; column += kTileHeight) {
      for (int64_t place = 0; place < depth; place += Stretch::kLongest) {
        const int64_t length = Min<int64_t>(depth - place, Stretch::kLongest);
        const Stretch stretch(tiles_.At(first + column), place, length);
        Visit([&](auto type) {
          ForEachGroup<4>(row_count, [&](int64_t row, auto height) {
            AddDots<decltype(type)::value, height()>(
                stretch, length, {rows.Row(row) + place, rows.stride},
                {dots.Row(row) + column, dots.stride});
          });
        });
      }
    }
  }

  // `depth` is at most a stretch, and `column` starts a vector.
  template <typename Place>
  void Pack(int64_t first, int64_t column, int64_t depth, int64_t columns,
            Place place) const {
    for (int64_t i = 0; i < columns;) {
      const Stretch stretch(tiles_.At(column + i), first, depth);
      do {
        Visit([&](auto type) {
          PackVector<decltype(type)::value>(
              stretch, depth, (column + i) % kTileHeight / kLanes, place(0, i),
              place(1, i) - place(0, i));
        });
        i += kLanes;
      } while (i < columns && (column + i) % kTileHeight != 0);
    }
  }

 private:
  template <typename Visitor>
  void Visit(Visitor visitor) const {
    VisitConstant<CodeType::kInt4, CodeType::kInt5, CodeType::kInt6,
                  CodeType::kInt8, CodeType::kE4M3, CodeType::kE2M1>(
        tiles_.weight().type, visitor);
  }

  template <CodeType kType, int kRows>
  [[gnu::flatten, gnu::noinline]] static void AddDots(const Stretch& stretch,
                                                      int64_t length,
                                                      FloatRows rows,
                                                      FloatRows dots) {
    constexpr int kBlock = BlockOf(BitsOf(kType));
    // Enough independent sums to hide a multiply-add's latency.
    constexpr int kChains = kRows <= 2 ? 4 : 2;
    for (int vector = 0; vector < kTileVectors; ++vector) {
      Vec sums[kRows][kChains] = {};
      for (int64_t block = 0; block < length / kBlock; ++block) {
        stretch.Decode<kType>(block, vector, [&](int i, Vec weights) {
#pragma GCC unroll 4
          for (int row = 0; row < kRows; ++row) {
            Vec& sum = sums[row][i % kChains];
            sum = MulAddInPlace(Splat(rows.Row(row)[block * kBlock + i]),
                                weights, sum);
          }
        });
      }
#pragma GCC unroll 4
      for (int row = 0; row < kRows; ++row) {
        Vec total = sums[row][0] + sums[row][1];
        if constexpr (kChains == 4) total += sums[row][2] + sums[row][3];
        float* const to = dots.Row(row) + vector * kLanes;
        Store(Load(to) + total, to);
      }
    }
  }

  template <CodeType kType>
  [[gnu::flatten, gnu::noinline]] static void PackVector(const Stretch& stretch,
                                                         int64_t length,
                                                         int vector, float* to,
                                                         int64_t stride) {
    for (int64_t block = 0; block < length / BlockOf(BitsOf(kType)); ++block) {
      stretch.Decode<kType>(block, vector, [&](int /*i*/, Vec weights) {
        Store(weights, to);
        to += stride;
      });
    }
  }

  const WeightTiles& tiles_;
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_FORMAT_H_
