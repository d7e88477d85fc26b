// Threads share the tokens. Bound by the exponentials.

#include "infini/ops/operators/fused_gated_delta_net_gating.h"

#include "core/context.h"
#include "core/element_types.h"
#include "core/views.h"
#include "native/cpu/scratch.h"
#include "native/cpu/simd/math.h"
#include "native/cpu/simd/pairs.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

namespace {

void WidenParameter(const Tensor& parameter, float* to) {
  VisitType(FloatTypes{}, parameter.dtype(), [&](auto type) {
    WidenInPairs<float>(RowAt<decltype(type)>(parameter, 0), Numel(parameter),
                        to);
  });
}

template <typename T>
void GateRows(const FusedGatedDeltaNetGatingArgs& args) {
  const LoopNest<4> rows = RowsOf(args.a, args.b, args.g, args.beta_output);
  const int64_t heads = Extent(args.a, -1);
  const int64_t padded = RoundUp(heads, kLanes);
  ParallelFor(rows.count, 8 * heads, [&](int64_t begin, int64_t end) {
    auto* const rates = ThreadScratch<float>(2 * padded);
    float* const biases = rates + padded;
    WidenParameter(args.A_log, rates);
    WidenParameter(args.dt_bias, biases);
    for (int64_t i = 0; i < heads; i += kLanes)
      Store(-Exp(Load(rates + i)), rates + i);
    for (int64_t row = begin; row < end; ++row) {
      const Offsets<4> offsets = rows.At(row);
      const Run<T> a = RowAt<T>(args.a, offsets[0]);
      const Run<T> b = RowAt<T>(args.b, offsets[1]);
      const Run<float> g = RowAt<float>(args.g, offsets[2]);
      const Run<float> beta = RowAt<float>(args.beta_output, offsets[3]);
      ForEachChunk(heads, AreDense(a, b, g, beta), [&](auto chunk) {
        const Vec x = Load(a, chunk) + Load(biases + chunk.first);
        const Vec sharp = x * args.beta;
        const Vec step =
            sharp > args.threshold ? x : Softplus(sharp) / args.beta;
        Store(Load(rates + chunk.first) * step, g, chunk);
        Store(Logistic(Splat(1), Load(b, chunk)), beta, chunk);
      });
    }
  });
}

}  // namespace

void FusedGatedDeltaNetGating(const Context& /*context*/,
                              const FusedGatedDeltaNetGatingArgs& args) {
  VisitType(FloatTypes{}, args.a.dtype(),
            [&](auto type) { GateRows<decltype(type)>(args); });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
