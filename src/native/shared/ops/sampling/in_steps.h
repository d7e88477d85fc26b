#ifndef INFINI_OPS_NATIVE_SHARED_OPS_SAMPLING_IN_STEPS_H_
#define INFINI_OPS_NATIVE_SHARED_OPS_SAMPLING_IN_STEPS_H_

#include <functional>

#include "core/context.h"
#include "infini/ops/operators/sample_tokens.h"

namespace infini::ops::shared {

using DrawStep = std::function<void(const Context&, const Tensor& adjusted)>;

// `sample_tokens` as separate operators, with `draw` for its filters and draw.
void SampleInSteps(const Context& context, const SampleTokensArgs& args,
                   const DrawStep& draw);

}  // namespace infini::ops::shared

#endif  // INFINI_OPS_NATIVE_SHARED_OPS_SAMPLING_IN_STEPS_H_
