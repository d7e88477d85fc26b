// The inner loops of decode. A step takes one token from each of a few streams
// of keys or values, and reads each once, where it lies.

#ifndef INFINI_OPS_NATIVE_CPU_OPS_ATTENTION_STREAMS_H_
#define INFINI_OPS_NATIVE_CPU_OPS_ATTENTION_STREAMS_H_

#include "native/cpu/simd/pairs.h"
#include "native/cpu/simd/tiles.h"
#include "ops/attention/attention.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

// Memory serves several streams faster than one.
inline constexpr int kStreams = 4;
inline constexpr int kSteps = 16;
// A block's keys, by step and then by stream.
inline constexpr int kSlots = kSteps * kStreams;

// One head's vectors in a step, and those to fetch meanwhile.
template <typename T>
struct StepVectors {
  const T* const* now;
  int64_t offset;
  const T* const* upcoming;
  int64_t upcoming_offset;
};

// Calls `body(first, a, b, c, d)` with each chunk of the streams' vectors:
// those of whole pairs, or with `kIsRest` the others. Their loads are calls,
// which would cost the sums their registers.
template <bool kIsRest, typename T, typename Body>
INFINI_OPS_INLINE void ForEachChunkOf(StepVectors<T> vectors, int size,
                                      Body body) {
  const Run<const T> a{vectors.now[0] + vectors.offset, 1};
  const Run<const T> b{vectors.now[1] + vectors.offset, 1};
  const Run<const T> c{vectors.now[2] + vectors.offset, 1};
  const Run<const T> d{vectors.now[3] + vectors.offset, 1};
  const auto take = [=](auto chunk) __attribute__((always_inline)) {
    body(chunk.first, Load(a, chunk), Load(b, chunk), Load(c, chunk),
         Load(d, chunk));
  };
  const int64_t whole = int64_t{size} / kPairLength * kPairLength;
  if constexpr (kIsRest) return ForEachChunk(size, true, take, whole);
  const T* upcoming[kStreams];
#pragma GCC unroll 4
  for (int i = 0; i < kStreams; ++i)
    upcoming[i] = vectors.upcoming[i] + vectors.upcoming_offset;
  WalkPairs(whole, upcoming, take);
}

// A step's float8 vectors, widened once for all the rows.
class WidenedStep {
 public:
  template <typename T>
  INFINI_OPS_INLINE StepVectors<float> Of(StepVectors<T> vectors, int size) {
    for (int i = 0; i < kStreams; ++i) {
      const T* const from = vectors.now[i] + vectors.offset;
      for (int line = 0; line < size; line += kLineOf<T>)
        Prefetch(vectors.upcoming[i] + vectors.upcoming_offset + line);
      float* const to = floats_[i];
      ForEachPair(
          size, true,
          [=](int64_t first) { WidenFloat8Pair(from + first, to + first); },
          [=](auto chunk) {
            Store(Load(Run<const T>{from, 1}, chunk), to + chunk.first);
          });
    }
    return {vectors_, 0, vectors_, 0};
  }

 private:
  alignas(64) float floats_[kStreams][kMaxHeadSize + 16];
  const float* vectors_[kStreams] = {floats_[0], floats_[1], floats_[2],
                                     floats_[3]};
};

// A vector for each stream.
struct Four {
  Vec a, b, c, d;
};

// The sum of each vector, in the first four lanes.
INFINI_OPS_INLINE Vec SumsOf(Four x) {
  const auto fold = [](Vec a, Vec b, auto distance) {
    constexpr int kDistance = decltype(distance)::value;
    return Shuffle(
               a, b,
               [](int i) { return (i & kDistance) != 0 ? kLanes + i : i; }) +
           Shuffle(a, b, [](int i) {
             return ((i & kDistance) != 0 ? kLanes + i : i) ^ kDistance;
           });
  };
  constexpr std::integral_constant<int, 1> kOne;
  Vec sums = fold(fold(x.a, x.b, kOne), fold(x.c, x.d, kOne),
                  std::integral_constant<int, 2>());
  if constexpr (kLanes > 8)
    sums += Shuffle(sums, sums, [](int i) { return i ^ 8; });
  if constexpr (kLanes > 4)
    sums += Shuffle(sums, sums, [](int i) { return i ^ 4; });
  return sums;
}

// One query's state, with channels in the order of `WidenInPairs`.
struct RowState {
  float query[kMaxHeadSize];
  float sums[kMaxHeadSize];
  float scores[kSlots];
  float largest;
  float total;
  float padding[14];  // Keeps rows on whole cache lines.
};

template <int kRows, bool kIsRest, typename T>
[[gnu::flatten]] INFINI_OPS_INLINE void ScoreStep(StepVectors<T> keys, int size,
                                                  int step, RowState* rows) {
  Four sums[kRows];
#pragma GCC unroll 4
  for (int row = 0; row < kRows; ++row) sums[row] = Four{};
  ForEachChunkOf<kIsRest>(keys, size,
                          [&](int64_t first, Vec a, Vec b, Vec c, Vec d) {
#pragma GCC unroll 4
                            for (int row = 0; row < kRows; ++row) {
                              const Vec query = Load(rows[row].query + first);
                              Four& sum = sums[row];
                              sum.a = MulAddInPlace(query, a, sum.a);
                              sum.b = MulAddInPlace(query, b, sum.b);
                              sum.c = MulAddInPlace(query, c, sum.c);
                              sum.d = MulAddInPlace(query, d, sum.d);
                            }
                          });
#pragma GCC unroll 4
  for (int row = 0; row < kRows; ++row) {
    float* const to = &rows[row].scores[step * kStreams];
    const Vec scores =
        kIsRest ? SumsOf(sums[row]) + Load(to) : SumsOf(sums[row]);
    std::memcpy(to, &scores, kStreams * sizeof(float));
  }
}

// The scores have become weights.
template <int kRows, bool kIsRest, typename T>
[[gnu::flatten]] INFINI_OPS_INLINE void AddStep(StepVectors<T> values, int size,
                                                int step, RowState* rows) {
  Four weights[kRows];
#pragma GCC unroll 4
  for (int row = 0; row < kRows; ++row) {
    const float* const from = &rows[row].scores[step * kStreams];
    weights[row] = {Splat(from[0]), Splat(from[1]), Splat(from[2]),
                    Splat(from[3])};
  }
  ForEachChunkOf<kIsRest>(
      values, size, [&](int64_t first, Vec a, Vec b, Vec c, Vec d) {
#pragma GCC unroll 4
        for (int row = 0; row < kRows; ++row) {
          const Four& weight = weights[row];
          Vec sum = MulAddInPlace(weight.a, a, Load(rows[row].sums + first));
          sum = MulAddInPlace(weight.b, b, sum);
          sum = MulAddInPlace(weight.c, c, sum);
          Store(MulAddInPlace(weight.d, d, sum), rows[row].sums + first);
        }
      });
}

template <bool kScores, int kRows, bool kIsRest, typename T>
INFINI_OPS_INLINE void TakeTile(StepVectors<T> vectors, int size, int step,
                                RowState* rows) {
  if constexpr (kScores) {
    ScoreStep<kRows, kIsRest>(vectors, size, step, rows);
  } else {
    AddStep<kRows, kIsRest>(vectors, size, step, rows);
  }
}

// The channels after the last whole pair.
template <bool kScores, typename T>
[[gnu::noinline]] void TakeRest(const T* const* vectors, int64_t offset,
                                int size, int step, RowState* row) {
  TakeTile<kScores, 1, true, T>({vectors, offset, vectors, offset}, size, step,
                                row);
}

// Scores a step's keys, or adds its values. It is inlined, since passing
// `vectors` through memory would stall each call.
template <bool kScores, typename T>
INFINI_OPS_INLINE void TakeStep(StepVectors<T> vectors, int size, int step,
                                RowState* rows, int count) {
  ForEachGroup<kRegisters / 8>(
      count, [&](int64_t row, auto height) __attribute__((always_inline)) {
        TakeTile<kScores, decltype(height)::value, false>(vectors, size, step,
                                                          rows + row);
      });
  for (int row = 0; row < count && size % kPairLength != 0; ++row)
    TakeRest<kScores>(vectors.now, vectors.offset, size, step, rows + row);
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_ATTENTION_STREAMS_H_
