// The steps of a layer of experts on the skeletons.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_MOE_KERNELS_H_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_MOE_KERNELS_H_

#include "native/nvidia/ops/moe/choice.h"
#include "native/nvidia/product/grouped_scheduler.h"
#include "native/shared/temporaries.h"

namespace infini::ops::nvidia {

// Sorts the routes, if the choice says so.
RouteTiles CutIntoTiles(const Context& context, const Routes& routes,
                        const ExpertChoice& choice,
                        shared::Temporaries& temporaries);

struct ExpertCall {
  // For tiles of so many of the weight's rows.
  GroupedScheduler SchedulerFor(int rows) const {
    const int width = problem.OutputsIn(rows);
    return {tiles, width, CeilDiv(problem.outputs(), width), plan.splits};
  }

  const ExpertProblem& problem;
  const RouteTiles& tiles;
  ExpertPlan plan;
  // That wrote only the input, so all else may be read early.
  bool follows_product;
  const Tensor& out;  // A row for each split of each route.
};

// Unless the routes are sorted, those that are skipped get zeros. On Hopper,
// gated results lie in the routes' sorted order, for the product that follows.
void MultiplyExperts(const Context& context, ExpertKernel kernel,
                     const ExpertCall& call);

// The layer's weighted sum of `results`, which the kernel before wrote.
void AddUpRoutes(const Context& context, const ExpertLayer& layer,
                 const Tensor& results, int splits);

namespace thin {

void MultiplyPlainExperts(const Context& context, const ExpertCall& call);
void MultiplyPackedExperts(const Context& context, const ExpertCall& call);

// The layer's second product and its sum together, for plain weights. The
// kernel before wrote `gated`, times the routes' weights.
void MultiplyDownAndSum(const Context& context, const ExpertLayer& layer,
                        const Tensor& gated);

}  // namespace thin

namespace sm90 {

template <typename T>
void MultiplyPlainExperts(const Context& context, const ExpertCall& call);

template <typename T>
void MultiplyPackedExperts(const Context& context, const ExpertCall& call);

}  // namespace sm90

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_MOE_KERNELS_H_
