// Threads share tiles of tokens and heads. Log-sum-exps lie head by head and
// outputs token by token, so a tile walks each in its own order. Bound by
// memory.

#include "infini/ops/operators/merge_attn_states.h"

#include "core/context.h"
#include "core/element_types.h"
#include "native/cpu/parallel.h"
#include "native/cpu/simd/math.h"
#include "native/cpu/simd/writer.h"
#include "ops/attention/state_merge.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

namespace {

constexpr int kTileTokens = 16;
constexpr int kTileHeads = 32;

// `StateMerge::Weigh` for a row in each lane. The two sides' log-sum-exps turn
// into their weights.
void WeighLanes(float* prefix, float* suffix, float* lse) {
  const auto read = [](const float* side) {
    return Load(side) == kInfinity ? Splat(-kInfinity) : Load(side);
  };
  const Vec a = read(prefix);
  const Vec b = read(suffix);
  const IntVec is_empty = (a == -kInfinity) & (b == -kInfinity);
  Store(is_empty ? Vec{} : Logistic(Splat(1), a - b), prefix);
  Store(is_empty ? Vec{} : Logistic(Splat(1), b - a), suffix);
  Store(is_empty ? Splat(kInfinity) : Larger(a, b) + Softplus(-Abs(a - b)),
        lse);
}

template <typename T>
void MergeRow(const StateMerge& merge, const Writer& writer,
              StateMerge::Row row, float prefix_weight, float suffix_weight) {
  const Run<const T> prefix{row.In<T>(merge.prefix.output), 1};
  const Run<const T> suffix{row.In<T>(merge.suffix.output), 1};
  const Run<T> out{row.In<T>(merge.merged.output), 1};
  constexpr int kAhead = 2048 / sizeof(T);
  const auto blend = [=](auto chunk) {
    const auto share = [=](Run<const T> side, float weight) {
      return weight == 0 ? Vec{} : Load(side, chunk) * weight;
    };
    return share(prefix, prefix_weight) + share(suffix, suffix_weight);
  };
  writer.Write(out, merge.size, true, blend, prefix.data + kAhead,
               suffix.data + kAhead);
}

// `first_token` counts through the whole batch.
template <typename T>
void MergeTile(const StateMerge& merge, const Writer& writer,
               int64_t first_token, int64_t first_head) {
  const int64_t tokens =
      Min<int64_t>(kTileTokens, merge.rows / merge.heads - first_token);
  const int64_t heads = Min<int64_t>(kTileHeads, merge.heads - first_head);
  StateMerge::Row starts[kTileTokens];
  for (int token = 0; token < tokens; ++token)
    starts[token] = merge.RowAt((first_token + token) * merge.heads);
  const auto row_at = [&](int token, int head) {
    return StateMerge::Row{starts[token].outer, starts[token].token,
                           first_head + head};
  };
  const auto by_head = [&](auto visit) {
    for (int head = 0, i = 0; head < heads; ++head) {
      for (int token = 0; token < tokens; ++token)
        visit(row_at(token, head), i++);
    }
  };

  constexpr int kRows = kTileTokens * kTileHeads;
  float prefix[kRows] = {};
  float suffix[kRows] = {};
  float lse[kRows] = {};
  by_head([&](StateMerge::Row row, int i) {
    prefix[i] = *row.In<float>(merge.prefix.lse);
    suffix[i] = *row.In<float>(merge.suffix.lse);
  });
  for (int i = 0; i < tokens * heads; i += kLanes)
    WeighLanes(prefix + i, suffix + i, lse + i);
  if (merge.merged.lse.data != nullptr) {
    by_head([&](StateMerge::Row row, int i) {
      *row.In<float>(merge.merged.lse) = lse[i];
    });
  }
  for (int token = 0; token < tokens; ++token) {
    for (int head = 0; head < heads; ++head) {
      const int64_t i = head * tokens + token;
      MergeRow<T>(merge, writer, row_at(token, head), prefix[i], suffix[i]);
    }
  }
}

}  // namespace

void MergeAttnStates(const Context& /*context*/,
                     const MergeAttnStatesArgs& args) {
  const StateMerge merge(args);
  if (merge.rows == 0) return;
  const int64_t across = CeilDiv(merge.heads, kTileHeads);
  const int64_t tiles = CeilDiv(merge.rows / merge.heads, kTileTokens) * across;
  VisitType(FloatTypes{}, args.output.dtype(), [&](auto type) {
    const auto merge_tiles = [&](int64_t begin, int64_t end) {
      const Writer writer(args.output, args.prefix_output, args.suffix_output);
      for (int64_t tile = begin; tile < end; ++tile) {
        MergeTile<decltype(type)>(merge, writer, tile / across * kTileTokens,
                                  tile % across * kTileHeads);
      }
    };
    ParallelFor(tiles, 3 * merge.size * merge.rows / tiles, merge_tiles);
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
