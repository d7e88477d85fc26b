// 16-bit products on the Hopper skeleton.

#include "native/nvidia/ops/matmul/epilogue.cuh"
#include "native/nvidia/ops/matmul/kernels.h"
#include "native/nvidia/product/sm90/plain.cuh"
#include "native/nvidia/product/sm90/split.cuh"

namespace infini::ops::nvidia::sm90 {

void Multiply(const Context& context, const LinearProblem& problem,
              const SplitPlan& plan) {
  VisitType(HalfTypes{}, problem.out.dtype(), [&](auto type) {
    using T = decltype(type);
    LaunchSplit(context, problem.factors,
                Plain<T>(problem.factors, plan.tiling), plan,
                LinearEpilogue<T>(problem), problem.out);
  });
}

}  // namespace infini::ops::nvidia::sm90
