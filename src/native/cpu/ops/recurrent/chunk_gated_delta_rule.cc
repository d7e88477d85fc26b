// Threads share the requests' heads, and run the recurrence itself: without
// matrix units, the chunked form would save little of its four operations for
// each element of the state. Those bound a prompt, and memory bounds decode.

#include <algorithm>

#include "core/context.h"
#include "native/cpu/ops/recurrent/state_tile.h"
#include "native/cpu/scratch.h"
#include "native/cpu/simd/pairs.h"
#include "native/cpu/subnormals.h"
#include "native/shared/strided.h"
#include "ops/recurrent/delta_rule.h"
#include "ops/recurrent/requests.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

namespace {

// Tokens that are widened together, and then pass through each tile.
constexpr int kBlock = 24;

// One head of one request, on its thread's scratch memory.
template <typename T>
class Head {
 public:
  Head(const ChunkGatedDeltaRuleArgs& args, const Request& request,
       int64_t head)
      : args_(args),
        request_(request),
        head_(head),
        key_head_(head / (Extent(args.v, 2) / Extent(args.k, 2))),
        key_size_(Extent(args.k, 3)),
        value_size_(Extent(args.v, 3)) {
    const int64_t keys = RoundUp(key_size_, kLanes);
    const int64_t values = RoundUp(value_size_, kTileWidth);
    float* memory =
        ThreadScratch<float>(kBlock * (2 * keys + values) + values * key_size_);
    for (DeltaToken& token : tokens_) {
      token = {memory, memory + keys, memory + 2 * keys};
      memory += 2 * keys + values;
    }
    tiles_ = reinterpret_cast<TileRow*>(memory);
  }

  // A tile is loaded just before its first block and stored just after its
  // last, so that in decode it never leaves the L1 cache.
  void Process() {
    const Tensor source = StateIn(args_.initial_state, request_.source);
    const Tensor target = StateIn(
        args_.final_state.value_or(args_.initial_state), request_.target);
    const int64_t length = request_.length;
    for (int64_t begin = 0; begin == 0 || begin < length; begin += kBlock) {
      const auto count = static_cast<int>(Min<int64_t>(length - begin, kBlock));
      for (int t = 0; t < count; ++t) Widen(begin + t, tokens_[t]);
      for (int64_t first = 0; first < value_size_; first += kTileWidth) {
        TileRow* const tile =
            tiles_ + (length > kBlock ? first / kTileWidth * key_size_ : 0);
        if (begin == 0 && request_.resumes) Move<false>(source, first, tile);
        if (begin == 0 && !request_.resumes)
          std::fill_n(tile, key_size_, TileRow{});
        if (count > 0) Advance(tile, key_size_, first, tokens_, count);
        if (begin + count == length) Move<true>(target, first, tile);
      }
      for (int t = 0; t < count; ++t) StoreOutput(begin + t, tokens_[t].values);
    }
  }

 private:
  Tensor StateIn(const Tensor& states, int64_t row) const {
    return Select(Select(states, 0, row), 0, head_);
  }

  template <bool kStores>
  static void Move(const Tensor& state, int64_t first, TileRow* tile) {
    VisitType(FloatTypes{}, state.dtype(), [&](auto type) {
      MoveTile<kStores, decltype(type)>(state, first, tile);
    });
  }

  // Also fetches the same row of the next block, since tokens lie far apart.
  Run<T> RowOf(const Tensor& tensor, int64_t token, int64_t head) const {
    const Span<Tensor::Stride> strides = tensor.strides();
    const Run<T> row = RowAt<T>(
        tensor, request_.batch * strides[0] +
                    (request_.first + token) * strides[1] + head * strides[2]);
    if (token + kBlock < request_.length) {
      for (int64_t i = 0; i < Extent(tensor, 3); i += kLineOf<T>)
        __builtin_prefetch(row.data + kBlock * strides[1] + i, 0, 2);
    }
    return row;
  }

  void WidenScaled(Run<T> from, float scale, float* to) const {
    if (args_.use_qk_l2norm)
      scale /= std::sqrt(SumOfSquares(from, key_size_) + kL2NormEps);
    ForEachChunk(key_size_, AreDense(from), [=](auto chunk) {
      Store(Load(from, chunk) * scale, to + chunk.first);
    });
  }

  void Widen(int64_t t, DeltaToken& token) const {
    WidenScaled(RowOf(args_.q, t, key_head_), query_scale_, token.query);
    WidenScaled(RowOf(args_.k, t, key_head_), 1, token.key);
    std::fill(token.values + value_size_,
              token.values + RoundUp(value_size_, kTileWidth), 0.0F);
    WidenInPairs<float>(RowOf(args_.v, t, head_), value_size_, token.values);
    token.decay = std::exp(g_(request_.batch, request_.first + t, head_));
    token.beta = beta_(request_.batch, request_.first + t, head_);
  }

  void StoreOutput(int64_t t, const float* values) const {
    const Run<T> out = RowOf(args_.out, t, head_);
    ForEachChunk(value_size_, AreDense(out), [=](auto chunk) {
      Store(Load(values + chunk.first), out, chunk);
    });
  }

  const ChunkGatedDeltaRuleArgs& args_;
  const shared::Floats<3> g_ = args_.g;
  const shared::Floats<3> beta_ = args_.beta;
  const float query_scale_ = QueryScaleOf(args_);
  Request request_;
  int64_t head_;
  int64_t key_head_;
  int64_t key_size_;
  int64_t value_size_;
  DeltaToken tokens_[kBlock];
  TileRow* tiles_;
};

}  // namespace

void ChunkGatedDeltaRule(const Context& /*context*/,
                         const ChunkGatedDeltaRuleArgs& args) {
  const Requests requests(args, args.q, args.initial_state);
  rules::CheckIndices(requests);
  const int64_t heads = Extent(args.v, 2);
  const int64_t work =
      (1 + requests.MeanLength()) * Extent(args.v, 3) * Extent(args.k, 3);
  VisitType(FloatTypes{}, args.q.dtype(), [&](auto type) {
    ParallelForEach(requests.count * heads, work, [&](int64_t item) {
      const Request request = requests[item / heads];
      if (request.is_skipped) return;
      [[maybe_unused]] const FlushToZero decayed_states;
      Head<decltype(type)>(args, request, item % heads).Process();
    });
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
