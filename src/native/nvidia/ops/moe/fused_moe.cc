// A layer is a sort, two grouped products with the gate in the first, and the
// sum. A few tokens need no sort, and with plain weights the second product
// does the sum.

#include "infini/ops/operators/fused_moe.h"

#include "core/trace.h"
#include "native/cuda/ops/experts/fused_moe.h"
#include "native/nvidia/ops/moe/choice.h"
#include "native/nvidia/ops/moe/kernels.h"
#include "native/nvidia/ops/moe_tiles/grouped_product.h"

namespace infini::ops::nvidia {

namespace {

void RunPass(const Context& context, const ExpertLayer& layer) {
  const Gpu gpu = GpuOf(context);
  const ExpertChoice choice = ChooseExperts(gpu, layer);
  if (choice.kernel == ExpertKernel::kTiles)
    return cuda::RunLayerInSteps(context, layer, MultiplyGroupsInTiles);
  TraceKernel(NameOf(choice));
  const Routes& routes = layer.routes;
  const DataType dtype = layer.input.dtype();
  shared::Temporaries temporaries(context);
  const Tensor gated = temporaries.Take(
      {routes.tokens(), routes.choices(), layer.down.inputs()}, dtype);
  const ExpertProblem first{
      ForEachChoice(layer.input, routes),
      layer.gate_up,
      layer.input_weights(),
      layer.is_interleaved ? Sides::kInterleaved : Sides::kHalves,
      layer.gate,
      choice.sums_in_product ? layer.output_weights() : std::nullopt};
  const ExpertProblem second{gated, layer.down};
  const ExpertPlan plan =
      PlanExperts(gpu, second, routes, choice, /*may_split=*/true);
  // No allocation may come between the kernels, which start early.
  const Tensor results =
      choice.sums_in_product
          ? gated
          : temporaries.Take(
                {routes.count() * plan.splits, layer.down.outputs()}, dtype);

  const RouteTiles tiles = CutIntoTiles(context, routes, choice, temporaries);
  MultiplyExperts(context, choice.kernel,
                  {first, tiles,
                   PlanExperts(gpu, first, routes, choice, /*may_split=*/false),
                   /*follows_product=*/false, Stacked(gated)});
  if (choice.sums_in_product)
    return thin::MultiplyDownAndSum(context, layer, gated);
  MultiplyExperts(context, choice.kernel,
                  {second, tiles, plan, /*follows_product=*/true, results});
  AddUpRoutes(context, layer, results, plan.splits);
}

void RunLayer(const Context& context, const ExpertLayer& layer) {
  const int64_t route_bytes = 2 * (layer.down.inputs() + layer.down.outputs());
  RunInPasses(context, layer, route_bytes, RunPass, kMostPassBytes);
}

}  // namespace

void FusedMoe(const Context& context, const FusedMoeArgs& args) {
  RunLayer(context, Lower(args));
}

void FusedMoe(const Context& context, const FusedMoeArgs2& args) {
  RunLayer(context, Lower(args));
}

}  // namespace infini::ops::nvidia
