// 8-bit products on the Hopper skeleton.

#include "native/nvidia/ops/quantized/epilogue.cuh"
#include "native/nvidia/ops/quantized/kernels.h"
#include "native/nvidia/product/sm90/float8.cuh"
#include "native/nvidia/product/sm90/split.cuh"

namespace infini::ops::nvidia::sm90 {

void MultiplyScaled(const Context& context, const ScaledProblem& problem,
                    const SplitPlan& plan) {
  const Factors factors = problem.factors();
  const auto launch = [&](const auto& format) {
    LaunchSplit(context, factors, format, plan, ScalingEpilogue(problem),
                problem.out);
  };
  if (problem.is_int8()) return launch(Plain<int8_t>(factors, plan.tiling));
  if (!problem.is_by_block()) return launch(Float8(factors, plan.tiling));
  launch(
      Float8ByBlock(factors, plan.tiling, {problem.terms, factors.outputs()}));
}

}  // namespace infini::ops::nvidia::sm90
