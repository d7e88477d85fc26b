#include "infini/ops/operators/top_k_top_p_sampling_from_logits.h"
#include "core/context.h"
#include "native/cpu/ops/sampling/draw.h"
#include "ops/checks.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

namespace {

template <typename T>
void RequireNoNan(const Sampling& sampling) {
  for (int64_t output = 0; output < sampling.outputs; ++output) {
    const int64_t row = sampling.RowOf(output);
    for (int64_t token = 0; token < sampling.vocabulary; ++token) {
      Require(!std::isnan(Convert<float>(RowOf<T>(sampling, row)[token])),
              "`logits` must hold no NaN, got one at [", row, ", ", token, "]");
    }
  }
}

}  // namespace

void TopKTopPSamplingFromLogits(const Context& /*context*/,
                                const TopKTopPSamplingFromLogitsArgs& args) {
  const Sampling sampling(args);
  if (args.indices) {
    rules::RequireIndicesWithin("indices", *args.indices, 0, sampling.rows);
  }
  VisitType(FloatAndDoubleTypes{}, args.logits.dtype(), [&](auto type) {
    using T = decltype(type);
    if (sampling.check_nan) RequireNoNan<T>(sampling);
    DrawTokens<T>(sampling);
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
