// RoPE. Threads share the tokens. A token's cosines and sines are widened once
// for all its heads. Bound by memory.

#include "infini/ops/operators/rotary_embedding.h"
#include "core/context.h"
#include "native/cpu/scratch.h"
#include "native/cpu/simd/pairs.h"
#include "ops/attention/rotation.h"
#include "ops/checks.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

namespace {

// The tables are in the order of the walk.
template <typename T>
void TurnHalves(T* channels, const float* cosines, const float* sines,
                int pairs) {
  const Run<T> first{channels, 1};
  const Run<T> second{channels + pairs, 1};
  const auto turn = [=](auto chunk) {
    const Vec cosine = Load(cosines + chunk.first);
    const Vec sine = Load(sines + chunk.first);
    const Vec x = Load(first, chunk);
    const Vec y = Load(second, chunk);
    return std::pair(MulAdd(x, cosine, -(y * sine)),
                     MulAdd(y, cosine, x * sine));
  };
  ForEachPair(
      pairs, true,
      [=](int64_t i) {
        const auto [x0, y0] = turn(ChunkOfPair<T, 0>(i));
        const auto [x1, y1] = turn(ChunkOfPair<T, 1>(i));
        StorePair(x0, x1, first.data + i);
        StorePair(y0, y1, second.data + i);
      },
      [=](auto chunk) {
        const auto [x, y] = turn(chunk);
        Store(x, first, chunk);
        Store(y, second, chunk);
      });
}

// The tables have an entry for each channel, with the sine's sign folded in.
template <typename T>
void TurnNeighbours(T* channels, const float* cosines, const float* sines,
                    int pairs) {
  const Run<T> run{channels, 1};
  ForEachChunk(2 * pairs, true, [=](auto chunk) {
    const Vec x = Load(run, chunk);
    const Vec partner = Shuffle(x, x, [](int i) { return i ^ 1; });
    Store(MulAdd(x, Load(cosines + chunk.first),
                 partner * Load(sines + chunk.first)),
          run, chunk);
  });
}

template <typename T, typename Entry>
void WidenTables(const Rotation& rotation, int64_t position, float* cosines,
                 float* sines) {
  const int64_t pairs = rotation.pairs;
  const Entry* const row = static_cast<const Entry*>(rotation.table) +
                           position * rotation.table_stride;
  const auto widen = rotation.is_neox ? WidenInPairs<T, const Entry>
                                      : WidenInPairs<float, const Entry>;
  widen({row, 1}, pairs, cosines);
  widen({row + pairs, 1}, pairs, sines);
  for (int64_t i = 0; i < pairs; i += kLanes)
    Store(Load(sines + i) * rotation.sine_sign, sines + i);
  for (int64_t i = pairs - 1; i >= 0 && !rotation.is_neox; --i) {
    cosines[2 * i] = cosines[2 * i + 1] = cosines[i];
    sines[2 * i + 1] = sines[i];
    sines[2 * i] = -sines[i];
  }
}

template <auto kTurn, typename T>
[[gnu::flatten]] void TurnHeads(T* channels, const Heads& heads, int count,
                                const float* cosines, const float* sines,
                                int pairs) {
  const int64_t token_stride = heads.token_stride;
  const int64_t head_stride = heads.head_stride;
  for (int head = 0; head < count; ++head, channels += head_stride) {
    for (int i = 0; i < 2 * pairs; i += kLineOf<T>)
      Prefetch(channels + token_stride + i);
    kTurn(channels, cosines, sines, pairs);
  }
}

template <typename T>
void TurnToken(const Rotation& rotation, DataType table_dtype, int64_t token) {
  const int64_t width = RoundUp(2 * rotation.pairs, kLanes);
  float* const cosines = ThreadScratch<float>(2 * width);
  float* const sines = cosines + width;
  VisitType(FloatTypes{}, table_dtype, [&](auto entry) {
    WidenTables<T, decltype(entry)>(rotation, rotation.positions[token],
                                    cosines, sines);
  });
  const int64_t sequence = token / rotation.sequence_length;
  token -= sequence * rotation.sequence_length;
  const auto turn = rotation.is_neox ? TurnHeads<TurnHalves<T>, T>
                                     : TurnHeads<TurnNeighbours<T>, T>;
  turn(rotation.query.At<T>(sequence, token, 0), rotation.query,
       rotation.query_heads, cosines, sines, rotation.pairs);
  turn(rotation.key.At<T>(sequence, token, 0), rotation.key,
       rotation.heads - rotation.query_heads, cosines, sines, rotation.pairs);
}

}  // namespace

void RotaryEmbedding(const Context& /*context*/,
                     const RotaryEmbeddingArgs& args) {
  const Rotation rotation(args);
  rules::RequireIndicesWithin("positions", args.positions, 0,
                              rotation.table_rows);
  const int64_t work = int64_t{2} * rotation.pairs * rotation.heads;
  VisitType(FloatTypes{}, args.query.dtype(), [&](auto type) {
    ParallelForEach(rotation.token_count, work, [&](int64_t token) {
      TurnToken<decltype(type)>(rotation, args.cos_sin_cache.dtype(), token);
    });
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
