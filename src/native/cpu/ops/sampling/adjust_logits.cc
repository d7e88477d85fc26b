// Threads share the rows. One pass widens and masks a row, and the lists then
// touch only their own tokens.

#include "core/context.h"
#include "native/cpu/ops/sampling/selection.h"
#include "ops/sampling/adjustments.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

namespace {

template <typename T>
void Widen(const Adjustments& call, int64_t row) {
  const Run<const T> logits = RowOf<T>(call, row);
  const Run<float> out{&call.Out(row, 0), call.out_strides[1]};
  if constexpr (kIsOneOf<T, FloatTypes>) {
    ForEachChunk(call.vocabulary, AreDense(logits, out), [&](auto chunk) {
      Store(Larger(Load(logits, chunk) + 0.0F, Splat(-kInfinity)), out, chunk);
    });
  } else {
    for (int64_t token = 0; token < call.vocabulary; ++token)
      out[token] = LogitAt(logits, token);
  }
}

// Calls `visit(token, place)` on the tokens that are not padding, last first.
template <typename Visit>
void ForEachListed(const Adjustments& call, const TokenLists& lists,
                   int64_t row, Visit visit) {
  for (int64_t place = lists.length - 1; place >= 0; --place) {
    const int64_t token = lists(row, place);
    if (InRange(token, call.vocabulary)) visit(token, place);
  }
}

// Each token's note is cleared first, so that the others need not be.
void ApplyLists(const Adjustments& call, int64_t row) {
  auto* const notes = ThreadScratch<Mentions>(call.vocabulary);
  const auto clear = [&](int64_t token, int64_t /*place*/) {
    notes[token] = 0;
  };
  ForEachListed(call, call.bias_tokens, row, clear);
  ForEachListed(call, call.bias_tokens, row, [&](int64_t token, int64_t place) {
    if (std::exchange(notes[token], 1) != 0) return;
    float& logit = call.Out(row, token);
    logit = CleanLogit(logit + call.bias(row, place));
  });

  const auto in_history = [&](auto in_prompt, auto in_output) {
    ForEachListed(call, call.prompt_tokens, row, in_prompt);
    ForEachListed(call, call.output_tokens, row, in_output);
  };
  in_history(clear, clear);
  in_history([&](int64_t token, int64_t /*place*/) { notes[token] |= 1; },
             [&](int64_t token, int64_t /*place*/) { notes[token] += 2; });
  const Penalties penalties = call.PenaltiesOf(row);
  const auto penalize = [&](int64_t token, int64_t /*place*/) {
    float& logit = call.Out(row, token);
    logit = CleanLogit(penalties.Apply(logit, std::exchange(notes[token], 0)));
  };
  in_history(penalize, penalize);
}

void Mask(const Adjustments& call, int64_t row, int64_t mask) {
  const Run<float> out{&call.Out(row, 0), call.out_strides[1]};
  ForEachChunk(call.vocabulary, AreDense(out), [&](auto chunk) {
    const int32_t bits =
        call.bitmask(mask, chunk.first / 32) >> chunk.first % 32;
    const IntVec is_allowed = (bits - IntVec{}) >> LaneIndices() & 1;
    Store(is_allowed != 0 ? Load(out, chunk) : Splat(-kInfinity), out, chunk);
  });
}

}  // namespace

void AdjustLogits(const Context& /*context*/, const AdjustLogitsArgs& args) {
  const Adjustments call(args);
  ParallelForEach(call.rows, call.vocabulary, [&](int64_t row) {
    VisitType(FloatAndDoubleTypes{}, args.logits.dtype(),
              [&](auto type) { Widen<decltype(type)>(call, row); });
    if (const int64_t mask = call.MaskOf(row); mask >= 0) Mask(call, row, mask);
    for (int64_t i = 0; call.has_dense_bias && i < call.vocabulary; ++i)
      call.Out(row, i) = CleanLogit(call.Out(row, i) + call.bias(row, i));
    ApplyLists(call, row);
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
