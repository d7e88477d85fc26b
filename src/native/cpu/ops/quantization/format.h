// The CPU products' format for a packed weight. It decodes to float32, so no
// weight is rounded to 16 bits. Thin products are bound by decoding.

#ifndef INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_FORMAT_H_
#define INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_FORMAT_H_

#include "native/cpu/ops/matmul/matrix.h"
#include "native/cpu/ops/quantization/codes.h"
#include "native/cpu/simd/dots.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

// A stretch of one of the weight's rows, with its groups' terms as floats.
template <CodeType kType>
struct Stretch {
  static constexpr int kMostGroups = 64;

  void Load(const PackedWeight& weight, int64_t row, int64_t first_group,
            int64_t groups) {
    bytes = weight.BytesAt(row, 0);
    const int64_t first = row * weight.groups + first_group;
    const float row_scale = weight.RowScale(row);
    VisitType(ScaleTypes{}, weight.scales.floats.dtype, [&](auto type) {
      using Scale = decltype(type);
      const Scale* const from =
          static_cast<const Scale*>(weight.scales.floats.data) + first;
      int64_t i = 0;
      if constexpr (!std::is_same_v<Scale, uint8_t>) {
        for (; i + kLanes <= groups; i += kLanes)
          Store(INFINI_OPS_ISA::Load(from + i) * row_scale, scales + i);
      }
      for (; i < groups; ++i) scales[i] = ScaleValue(from[i]) * row_scale;
    });
    for (int64_t i = 0; i < groups; ++i)
      zeros[i] = ExcessOf(kType) +
                 (weight.zero_points ? weight.zero_points[first + i] : 0);
  }

  // The weights from `place` on, which lie in the stretch's `group`th group.
  INFINI_OPS_INLINE Vec At(uint64_t place, int64_t group) const {
    return (LoadCodes<kType>(bytes + place / (8 / BitsOf(kType))) -
            zeros[group]) *
           scales[group];
  }

  const uint8_t* bytes;
  float scales[kMostGroups];
  float zeros[kMostGroups];
};

class Quantized {
 public:
  explicit Quantized(const PackedWeight& weight) : weight_(weight) {}

  Quantized At(int64_t /*batch_offset*/) const { return *this; }

  template <typename T>
  static void PrepareRow(Run<T> row, int64_t depth, float* to) {
    WidenRun(row, depth, to);
  }

  void Dots(FloatRows rows, int64_t row_count, int64_t first, int64_t count,
            int64_t /*depth*/, FloatRows dots) const {
    VisitCodeType(weight_.type, [&](auto type) {
      ForEachGroup<4>(row_count, [&](int64_t row, auto height) {
        constexpr int kRows = decltype(height)::value;
        constexpr int kWidth = kRows <= 2 ? 4 : 2;
        const auto take = [&](int64_t column, auto width) {
          DotTile<decltype(type)::value, kRows, decltype(width)::value>(
              {rows.Row(row), rows.stride}, first + column,
              {dots.Row(row) + column, dots.stride});
        };
        int64_t column = 0;
        for (; column + kWidth <= count; column += kWidth)
          take(column, std::integral_constant<int, kWidth>());
        for (; column < count; ++column)
          take(column, std::integral_constant<int, 1>());
      });
    });
  }

  template <typename Place>
  void Pack(int64_t first, int64_t column, int64_t depth, int64_t columns,
            Place place) const {
    VisitCodeType(weight_.type, [&](auto type) {
      for (int64_t i = 0; i < columns; i += kLanes) {
        PackSquares<decltype(type)::value>(
            first, column + i, depth, Min<int64_t>(columns - i, kLanes),
            [&](int64_t row) { return place(row, i); });
      }
    });
  }

 private:
  template <CodeType kType, int kRows, int kColumns>
  [[gnu::noinline]] void DotTile(FloatRows rows, int64_t first_column,
                                 FloatRows dots) const {
    constexpr int kMostGroups = Stretch<kType>::kMostGroups;
    const int64_t size = weight_.padded_group;
    const int64_t row_bytes = weight_.depth() * BitsOf(kType) / 8;
    Vec totals[kRows][kColumns] = {};
    Stretch<kType> stretches[kColumns];
    for (int64_t first = 0; first < weight_.groups; first += kMostGroups) {
      const int64_t groups = Min<int64_t>(weight_.groups - first, kMostGroups);
      for (int i = 0; i < kColumns; ++i)
        stretches[i].Load(weight_, first_column + i, first, groups);
      Vec sums[kRows][kColumns] = {};
      for (int64_t group = 0, place = first * size; group < groups; ++group) {
        for (const int64_t end = place + size; place < end; place += kLanes) {
          if (place % (512 / BitsOf(kType)) == 0) {
            // The next tile's rows follow these in memory.
            Prefetch<64 * kColumns>(
                stretches[0].bytes +
                kColumns * (row_bytes + place * BitsOf(kType) / 8));
          }
#pragma GCC unroll 4
          for (int i = 0; i < kColumns; ++i) {
            const Vec weights = stretches[i].At(place, group);
#pragma GCC unroll 4
            for (int row = 0; row < kRows; ++row)
              sums[row][i] =
                  MulAdd(Load(rows.Row(row) + place), weights, sums[row][i]);
          }
        }
      }
#pragma GCC unroll 16
      for (int i = 0; i < kRows * kColumns; ++i)
        totals[i / kColumns][i % kColumns] += sums[i / kColumns][i % kColumns];
    }
    for (int i = 0; i < kRows * kColumns; ++i)
      dots.Row(i / kColumns)[i % kColumns] =
          SumOf(totals[i / kColumns][i % kColumns]);
  }

  // Decodes up to a vector's worth of the weight's rows, transposed.
  template <CodeType kType, typename Place>
  void PackSquares(int64_t first, int64_t column, int64_t depth,
                   int64_t columns, Place place) const {
    const int64_t size = weight_.padded_group;
    const int64_t first_group = first / size;
    const int64_t groups = CeilDiv(first + depth, size) - first_group;
    Stretch<kType> stretches[kLanes];
    for (int64_t i = 0; i < kLanes; ++i)
      stretches[i].Load(weight_, column + Min(i, columns - 1), first_group,
                        groups);
    for (int64_t row = 0; row < depth; row += kLanes) {
      const int64_t group = (first + row) / size - first_group;
      Vec square[kLanes];
#pragma GCC unroll 16
      for (int i = 0; i < kLanes; ++i)
        square[i] = stretches[i].At(first + row, group);
      Transpose(square);
#pragma GCC unroll 16
      for (int i = 0; i < kLanes; ++i) Store(square[i], place(row + i));
    }
  }

  const PackedWeight& weight_;
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_QUANTIZATION_FORMAT_H_
