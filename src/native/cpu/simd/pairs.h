#ifndef INFINI_OPS_NATIVE_CPU_SIMD_PAIRS_H_
#define INFINI_OPS_NATIVE_CPU_SIMD_PAIRS_H_

// Two vectors at a time. A register of bfloat16 widens into its even and its
// odd elements with no shuffle, and rounds back in 16-bit lanes, which halves
// the work. Elementwise maths does not mind the order.

#include "native/cpu/simd/chunks.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

// Every other element of a pair of chunks. `first` is that of the chunk which
// it stands in for, so scratch memory can be indexed by it.
template <int kParity>
struct AlternateChunk : WholeChunk {};

template <typename T>
inline constexpr bool kAlternates = std::is_same_v<const T, const BFloat16>;

// The chunk `kIndex` of the pair at `first`, in a walk that suits `T`.
template <typename T, int kIndex>
INFINI_OPS_INLINE auto ChunkOfPair(int64_t first) {
  const WholeChunk chunk{first + int64_t{kIndex} * kLanes};
  if constexpr (kAlternates<T>) {
    return AlternateChunk<kIndex>{chunk};
  } else {
    return chunk;
  }
}

inline constexpr int kPairLength = 2 * kLanes;

template <typename T, int kParity>
INFINI_OPS_INLINE Vec Load(Run<T> run, AlternateChunk<kParity> chunk) {
  const T* const pair = run.data + chunk.first - kParity * kLanes;
  if constexpr (kAlternates<T>) {
    BitsVec bits;
    std::memcpy(&bits, pair, sizeof(bits));
    return BitCast<Vec>(kParity == 0 ? bits << 16 : bits & 0xffff0000U);
  } else {
    return Shuffle(Load(pair), Load(pair + kLanes),
                   [](int i) { return 2 * i + kParity; });
  }
}

// `Load`, given what the chunk before gave. Even elements widen with zeros in
// their low halves, which serve the odd ones in place of a mask's register.
template <typename T, typename Chunk>
INFINI_OPS_INLINE Vec LoadNext([[maybe_unused]] Vec before, Run<T> run,
                               Chunk chunk) {
#if defined(__AVX2__) && !defined(__AVX512F__)
  if constexpr (kAlternates<T> && std::is_same_v<Chunk, AlternateChunk<1>>) {
    __m256i pair;
    std::memcpy(&pair, run.data + chunk.first - kLanes, sizeof(pair));
    return BitCast<Vec>(
        _mm256_blend_epi16(BitCast<__m256i>(before), pair, 0xaa));
  }
#endif
  return Load(run, chunk);
}

// To nearest even, as `Narrow` does.
INFINI_OPS_INLINE Vec NarrowAlternately(Vec even, Vec odd) {
  using Words = uint16_t __attribute__((vector_size(sizeof(Vec))));
  using SignedWords = int16_t __attribute__((vector_size(sizeof(Vec))));
  if (const Vec sum = even + odd; __builtin_expect(Any(sum != sum), 0)) {
    // Rounding could carry a NaN's payload into its sign, or drop it.
    even = even == even ? even : Splat(__builtin_nanf(""));
    odd = odd == odd ? odd : Splat(__builtin_nanf(""));
  }
  const auto join = [](BitsVec low, BitsVec high) {
#if defined(__AVX2__) && !defined(__AVX512F__)
    return BitCast<Words>(_mm256_blend_epi16(BitCast<__m256i>(low),
                                             BitCast<__m256i>(high), 0xaa));
#else
    return BitCast<Words>((low & 0xffffU) | (high & 0xffff0000U));
#endif
  };
  const Words kept = join(BitCast<BitsVec>(even) >> 16, BitCast<BitsVec>(odd));
  const Words dropped =
      join(BitCast<BitsVec>(even), BitCast<BitsVec>(odd) << 16);
  // Above a half, or a half beside an odd number.
  const SignedWords rounds_up =
      BitCast<SignedWords>((dropped | (kept & 1)) ^ 0x8000) > 0;
  return BitCast<Vec>(kept - BitCast<Words>(rounds_up));
}

// Stores the values of both chunks of a pair.
template <bool kStreams = false, typename T>
INFINI_OPS_INLINE void StorePair(Vec first, Vec second, T* data) {
  if constexpr (kAlternates<T>) {
    Store<kStreams>(NarrowAlternately(first, second),
                    reinterpret_cast<float*>(data));
  } else {
    Store<kStreams>(first, data);
    Store<kStreams>(second, data + kLanes);
  }
}

// Calls `pair(first)` for each whole pair of a dense run, and `rest(chunk)` for
// what is left.
template <typename Pair, typename Rest>
[[gnu::flatten]] inline void ForEachPair(int64_t length, bool dense, Pair pair,
                                         Rest rest) {
  int64_t i = 0;
  for (; dense && i + kPairLength <= length; i += kPairLength) pair(i);
  ForEachChunk(length, dense, rest, i);
}

// Calls `body` with both chunks of each pair in `length`, which is whole pairs,
// and meanwhile fetches as much of each of `upcoming`.
template <typename T, int kCount, typename Body>
INFINI_OPS_INLINE void WalkPairs(int64_t length,
                                 const T* const (&upcoming)[kCount],
                                 const Body& body) {
  constexpr int kStep = Max<int>(kLineOf<T>, kPairLength);
  for (int64_t line = 0; line < length; line += kStep) {
#pragma GCC unroll 8
    for (const T* data : upcoming) Prefetch<kStep>(data + line);
#pragma GCC unroll 2
    for (int i = 0; i < kStep; i += kPairLength) {
      if (i > 0 && line + i == length) break;
      body(ChunkOfPair<T, 0>(line + i));
      body(ChunkOfPair<T, 1>(line + i));
    }
  }
}

// Widens a run into the order of a dense walk that suits `T`, and pads it with
// zeros to whole vectors.
template <typename T, typename From>
void WidenInPairs(Run<From> from, int64_t length, float* to) {
  const auto widen = [=](auto chunk) {
    Store(Load(from, chunk), to + chunk.first);
  };
  const auto widen_pair = [=](int64_t first) {
    std::remove_const_t<From> gathered[kPairLength];
    Run<From> pair{&from[first], 1};
    if (!AreDense(from)) {
      for (int i = 0; i < kPairLength; ++i) gathered[i] = from[first + i];
      pair.data = gathered;
    }
    Store(Load(pair, ChunkOfPair<T, 0>(0)), to + first);
    Store(Load(pair, ChunkOfPair<T, 1>(0)), to + first + kLanes);
  };
  int64_t first = 0;
  for (; first + kPairLength <= length; first += kPairLength) widen_pair(first);
  ForEachChunk(length, AreDense(from), widen, first);
}

// Widens a pair of chunks, whose integer steps then fill a whole register.
template <typename Float8>
INFINI_OPS_INLINE void WidenFloat8Pair(const Float8* from, float* to) {
#if defined(__AVX2__) && !defined(__AVX512F__)
  using Halves = uint16_t __attribute__((vector_size(sizeof(Vec))));
  constexpr bool kIsE4M3 = std::is_same_v<Float8, Float8E4M3>;
  __m128i bytes;
  std::memcpy(&bytes, from, sizeof(bytes));
  const auto extended = BitCast<Halves>(_mm256_cvtepi8_epi16(bytes));
  const auto halves =
      BitCast<__m256i>(kIsE4M3 ? MoveE4M3(extended) : extended << 8);
  constexpr float kFactor = kIsE4M3 ? 256 : 1;
  Store(_mm256_cvtph_ps(_mm256_castsi256_si128(halves)) * kFactor, to);
  Store(_mm256_cvtph_ps(_mm256_extracti128_si256(halves, 1)) * kFactor,
        to + kLanes);
#else
  Store(Load(from), to);
  Store(Load(from + kLanes), to + kLanes);
#endif
}

// Undoes the order that `WidenInPairs<T>` gives.
template <typename T>
void RestoreOrder(const float* from, int64_t length, float* to) {
  const int64_t whole = kAlternates<T> ? length / kPairLength * kPairLength : 0;
  for (int64_t i = 0; i < whole; i += kPairLength) {
    const Vec even = Load(from + i);
    const Vec odd = Load(from + i + kLanes);
    Store(Shuffle(even, odd, [](int j) { return j / 2 + j % 2 * kLanes; }),
          to + i);
    Store(Shuffle(even, odd,
                  [](int j) { return (j + kLanes) / 2 + j % 2 * kLanes; }),
          to + i + kLanes);
  }
  std::memcpy(to + whole, from + whole, (length - whole) * sizeof(float));
}

// Folds `step(accumulator, chunk)` over the chunks. Several accumulators take
// turns, which hides the latency of each; `merge` joins them.
template <typename T, typename Step, typename Merge>
[[gnu::flatten]] inline Vec FoldChunks(int64_t length, bool dense, Vec start,
                                       Step step, Merge merge) {
  Vec now[2] = {start, start};
  Vec next[2] = {start, start};
  ForEachPair(
      length, dense,
      [&](int64_t first) {
        now[0] = std::exchange(next[0], step(now[0], ChunkOfPair<T, 0>(first)));
        now[1] = std::exchange(next[1], step(now[1], ChunkOfPair<T, 1>(first)));
      },
      [&](auto chunk) { now[0] = step(now[0], chunk); });
  return merge(merge(now[0], now[1]), merge(next[0], next[1]));
}

// The sum of a fold that starts from zeros.
template <typename T, typename Step>
float SumChunks(int64_t length, bool dense, Step step) {
  return SumOf(FoldChunks<T>(length, dense, Vec{}, step,
                             [](Vec a, Vec b) { return a + b; }));
}

template <typename T>
float SumOfSquares(Run<T> run, int64_t length) {
  return SumChunks<T>(length, AreDense(run), [=](Vec sum, auto chunk) {
    const Vec x = Load(run, chunk);
    return MulAdd(x, x, sum);
  });
}

// The largest element of a run that is not NaN, or -inf.
template <typename T>
float LargestIn(Run<T> run, int64_t length) {
  return LargestOf(FoldChunks<T>(
      length, AreDense(run), Splat(-kInfinity),
      [=](Vec largest, auto chunk) {
        return Larger(Pad(Load(run, chunk), chunk, -kInfinity), largest);
      },
      [](Vec a, Vec b) { return Larger(a, b); }));
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_SIMD_PAIRS_H_
