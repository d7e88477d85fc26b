#include "native/nvidia/ops/quantized/kernels.h"
#include "native/nvidia/ops/quantized/tiles/kernel.cuh"

namespace infini::ops::nvidia::tiles {

void MultiplyScaled(const Context& context, const ScaledProblem& problem,
                    const Plan& plan) {
  if (problem.is_int8()) return Multiply<int8_t, false>(context, problem, plan);
  problem.is_by_block() ? Multiply<Float8E4M3, true>(context, problem, plan)
                        : Multiply<Float8E4M3, false>(context, problem, plan);
}

}  // namespace infini::ops::nvidia::tiles
