#include "native/cpu/ops/sampling/selection.h"
#include "native/shared/ops/sampling/in_steps.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

void SampleTokens(const Context& context, const SampleTokensArgs& args) {
  shared::SampleInSteps(
      context, args, [&](const Context& /*steps*/, const Tensor& adjusted) {
        VisitType(FloatAndDoubleTypes{}, adjusted.dtype(), [&](auto type) {
          DrawTokens<decltype(type)>(Sampling(args, adjusted));
        });
      });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
