#include "native/cpu/ops/sampling/draw.h"
#include "native/shared/ops/sampling/in_steps.h"
#include "steps.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

void SampleTokens(const Context& context, const SampleTokensArgs& args) {
  shared::SampleInSteps(context, args, [&](const shared::DrawSteps& steps) {
    if (steps.adjusting != nullptr)
      shared::Run(steps.context, *steps.adjusting);
    VisitType(FloatAndDoubleTypes{}, steps.adjusted.dtype(), [&](auto type) {
      DrawTokens<decltype(type)>(Sampling(args, steps.adjusted));
    });
    if (steps.reporting != nullptr)
      shared::Run(steps.context, *steps.reporting);
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
