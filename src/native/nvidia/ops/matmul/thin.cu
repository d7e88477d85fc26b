// 16-bit products on the thin skeleton.

#include "native/nvidia/ops/matmul/epilogue.cuh"
#include "native/nvidia/ops/matmul/kernels.h"
#include "native/nvidia/product/thin/kernel.cuh"
#include "native/nvidia/product/thin/plain.cuh"

namespace infini::ops::nvidia {

namespace {

template <typename T, bool kNorms, int kTokenGroups>
void LaunchGroups(const Context& context, const LinearProblem& problem,
                  ProductKernel kernel) {
  const Factors& factors = problem.factors;
  const thin::Task task(context, factors, thin::Plain<T>(factors.weight),
                        LinearEpilogue<T>(problem));
  const auto launch = [&](auto shape) {
    using S = decltype(shape);
    const int width = S::kRows / (factors.gated ? 2 : 1);
    thin::Launch<S, kNorms>(context, task,
                            RowScheduler{CeilDiv(task.outputs, width), width},
                            problem.out);
  };
  if (kernel == ProductKernel::kThinDeep)
    return launch(DeepShape<kTokenGroups>());
  if constexpr (kTokenGroups == 1) {
    if (kernel == ProductKernel::kThinLight) return launch(LightShape());
    if (kernel == ProductKernel::kThinMiddling) return launch(MiddlingShape());
    if (kernel == ProductKernel::kThinHeavy) return launch(HeavyShape());
    if (kernel == ProductKernel::kThinHeavier) return launch(HeavierShape());
  } else {
    if (kernel == ProductKernel::kThinWideDeep) return launch(WideDeepShape());
    if (kernel == ProductKernel::kThinWidest) return launch(WidestShape());
  }
  if (kernel == ProductKernel::kThinWide)
    return launch(WideShape<kTokenGroups>());
  if (kernel == ProductKernel::kThinWider)
    return launch(WiderShape<kTokenGroups>());
  launch(UsualShape<kTokenGroups>());
}

template <typename T, bool kNorms>
void LaunchTokens(const Context& context, const LinearProblem& problem,
                  ProductKernel kernel) {
  problem.factors.tokens() <= thin::kGroupSize
      ? LaunchGroups<T, kNorms, 1>(context, problem, kernel)
      : LaunchGroups<T, kNorms, 2>(context, problem, kernel);
}

}  // namespace

void MultiplyThin(const Context& context, const LinearProblem& problem,
                  ProductKernel kernel) {
  VisitType(HalfTypes{}, problem.out.dtype(), [&](auto type) {
    using T = decltype(type);
    if constexpr (kCanFuseNorm<T>) {
      if (problem.factors.norm_weight)
        return LaunchTokens<T, true>(context, problem, kernel);
    }
    LaunchTokens<T, false>(context, problem, kernel);
  });
}

}  // namespace infini::ops::nvidia
