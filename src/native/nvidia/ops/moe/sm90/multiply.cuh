// Experts' products on the grouped Hopper skeleton.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_MOE_SM90_MULTIPLY_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_MOE_SM90_MULTIPLY_CUH_

#include "native/nvidia/ops/moe/sm90/epilogue.cuh"
#include "native/nvidia/product/sm90/grouped/kernel.cuh"

namespace infini::ops::nvidia::sm90 {

// The format is made of the factors, the tiling and its `details`.
template <typename Format, typename... Details>
void MultiplyExpertsAs(const Context& context, const ExpertCall& call,
                       const Details&... details) {
  using Epilogue = ExpertEpilogue<typename Format::Input>;
  const FirstExpert first(call.problem);
  const Tiling& tiling = call.plan.tiling;
  LaunchGrouped<Format, Epilogue>(
      context,
      {Format(first.factors, tiling, details...), RouteRows(call.problem.input),
       call.follows_product
           ? MapOfRows(Stacked(call.problem.input),
                       GroupedShape{tiling.tokens}.box_routes())
           : CUtensorMap{},
       call.SchedulerFor(tiling.rows), call.tiles.claims + call.follows_product,
       tiling, call.follows_product, Epilogue(call)},
      call.plan, call.out);
}

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_MOE_SM90_MULTIPLY_CUH_
