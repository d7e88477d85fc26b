#ifndef INFINI_OPS_NATIVE_SHARED_OPS_SAMPLING_IN_STEPS_H_
#define INFINI_OPS_NATIVE_SHARED_OPS_SAMPLING_IN_STEPS_H_

#include <functional>

#include "core/context.h"
#include "infini/ops/operators/adjust_logits.h"
#include "infini/ops/operators/sample_tokens.h"
#include "infini/ops/operators/token_logprobs.h"

namespace infini::ops::shared {

// The steps that a device may fuse with its draw. Either may be null.
struct DrawSteps {
  const Context& context;
  const AdjustLogitsArgs* adjusting;
  const Tensor& adjusted;              // What to draw from.
  const TokenLogprobsArgs* reporting;  // Of the logits as they were given.
};

// `sample_tokens` as separate operators, around a device's own `draw`.
void SampleInSteps(const Context& context, const SampleTokensArgs& args,
                   const std::function<void(const DrawSteps&)>& draw);

}  // namespace infini::ops::shared

#endif  // INFINI_OPS_NATIVE_SHARED_OPS_SAMPLING_IN_STEPS_H_
