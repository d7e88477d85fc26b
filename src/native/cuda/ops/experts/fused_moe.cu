// The portable MoE layer: a grouped product, the gate, another product, and the
// sum over each token's routes, in the order of its choices.

#include "infini/ops/operators/fused_moe.h"
#include "native/cuda/ops/elementwise/map.cuh"
#include "native/cuda/ops/experts/fused_moe.h"
#include "native/cuda/ops/experts/grouped_product.h"
#include "native/shared/for_each.cuh"
#include "native/shared/strided.h"
#include "native/shared/temporaries.h"

namespace infini::ops::cuda {

namespace {

struct AddUp {
  INFINI_OPS_HOST_DEVICE void operator()(int64_t token) const {
    const int64_t channel = shared::TakeLast(token, width);
    float sum = 0;
    for (int64_t choice = 0; choice < choices; ++choice) {
      if (table.ExpertAt(token, choice) < 0) continue;
      sum += results(token, choice, channel) *
             (weights ? weights(token, choice) : 1);
    }
    out.Store(residual ? sum + residual(token, channel) : sum, token, channel);
  }

  shared::Floats<3> results;
  shared::Floats<2> weights;
  shared::Floats<2> residual;
  shared::Floats<2> out;
  RouteTable table;
  int64_t choices;
  int64_t width;
};

struct LayerInSteps : ExpertLayer {
  LayerInSteps OfTokens(int64_t first, int64_t length) const {
    return {ExpertLayer::OfTokens(first, length), multiply};
  }

  GroupedMultiply multiply;
};

void RunPass(const Context& context, const LayerInSteps& layer) {
  const Routes& routes = layer.routes;
  shared::Temporaries temporaries(context);
  const auto take = [&](int64_t width) {
    return temporaries.Take({routes.tokens(), routes.choices(), width},
                            layer.input.dtype());
  };
  const Tensor product = take(layer.gate_up.outputs());
  const Tensor gated = take(layer.down.inputs());
  const Tensor results = take(layer.down.outputs());

  const Context steps = temporaries.context();
  layer.multiply(steps,
                 {ForEachChoice(layer.input, routes), layer.input_weights(),
                  layer.gate_up, routes, layer.int8_input, product});
  if (gated.numel() > 0) {
    VisitType(FloatTypes{}, gated.dtype(), [&](auto type) {
      using T = decltype(type);
      Map<T, T, T>(steps, layer.gate, gated, layer.SideOf(product, 0),
                   layer.SideOf(product, 1));
    });
  }
  layer.multiply(steps, {gated, std::nullopt, layer.down, routes,
                         layer.int8_input, results});
  shared::ForEachItem(
      steps, Numel(layer.out),
      AddUp{results, layer.output_weights(), layer.residual, layer.out,
            RouteTable(routes), routes.choices(), Extent(layer.out, 1)});
}

}  // namespace

void RunLayerInSteps(const Context& context, const ExpertLayer& layer,
                     GroupedMultiply multiply) {
  RunInPasses(context, LayerInSteps{layer, multiply}, layer.route_bytes(),
              RunPass);
}

void FusedMoe(const Context& context, const FusedMoeArgs& args) {
  RunLayerInSteps(context, Lower(args), MultiplyGroups);
}

void FusedMoe(const Context& context, const FusedMoeArgs2& args) {
  RunLayerInSteps(context, Lower(args), MultiplyGroups);
}

}  // namespace infini::ops::cuda
