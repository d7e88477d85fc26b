#include "infini/ops/operators/grouped_linear.h"

#include "core/trace.h"
#include "native/cuda/ops/experts/grouped_product.h"
#include "native/nvidia/ops/moe/choice.h"
#include "native/nvidia/ops/moe/kernels.h"
#include "native/nvidia/ops/moe_tiles/grouped_product.h"

namespace infini::ops::nvidia {

namespace {

void RunPass(const Context& context, const GroupedProduct& product) {
  const Gpu gpu = GpuOf(context);
  const ExpertChoice choice = ChooseExperts(gpu, product);
  if (choice.kernel == ExpertKernel::kTiles)
    return MultiplyGroupsInTiles(context, product);
  TraceKernel(NameOf(choice));
  const ExpertProblem problem{product.input, product.weights};
  shared::Temporaries temporaries(context);
  const RouteTiles tiles =
      CutIntoTiles(context, product.routes, choice, temporaries);
  MultiplyExperts(
      context, choice.kernel,
      {problem, tiles,
       PlanExperts(gpu, problem, product.routes, choice, /*may_split=*/false),
       /*follows_product=*/false, Stacked(product.out)});
  if (tiles.are_sorted()) cuda::ClearSkippedRoutes(context, product);
}

// The passes keep the tiles' count within `int`.
void Run(const Context& context, const GroupedProduct& product) {
  RunInPasses(context, product, 2 * product.weights.outputs(), RunPass,
              kMostPassBytes);
}

}  // namespace

void GroupedLinear(const Context& context, const GroupedLinearArgs& args) {
  Run(context, Lower(args));
}

void GroupedLinear(const Context& context, const GroupedLinearArgs2& args) {
  Run(context, Lower(args));
}

}  // namespace infini::ops::nvidia
