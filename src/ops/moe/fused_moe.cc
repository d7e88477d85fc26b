#include "infini/ops/operators/fused_moe.h"

#include "ops/moe/expert_rules.h"

namespace infini::ops {
namespace {

activation::AnyGate::Kind GateKindOf(std::string_view name) {
  using Kind = activation::AnyGate::Kind;
  if (name == "silu") return Kind::kSilu;
  if (name == "gelu") return Kind::kGelu;
  if (name == "gelu_tanh") return Kind::kTanhGelu;
  if (name == "swigluoai") return Kind::kClamped;
  FailValue(R"(`activation` must be "silu", "gelu", "gelu_tanh" or )",
            R"("swigluoai", got ")", name, "\"");
}

template <typename Args>
ExpertLayer LayerOf(const Args& args) {
  const ExpertWeights gate_up(args.gate_up, args.gate_up_bias);
  return {args.input,
          gate_up,
          {args.down, args.down_bias},
          {args.topk_ids, args.expert_map, gate_up.experts()},
          args.topk_weights,
          args.residual,
          {GateKindOf(args.activation), args.alpha, args.limit},
          args.interleaved,
          args.weight_on_input,
          args.int8_input,
          args.out};
}

}  // namespace

ExpertLayer Lower(const FusedMoeArgs& args) { return LayerOf(args); }

ExpertLayer Lower(const FusedMoeArgs2& args) { return LayerOf(args); }

ExpertLayer ExpertLayer::OfTokens(int64_t first, int64_t length) const {
  const auto part = [&](const Tensor& tensor) {
    return Narrow(tensor, 0, first, length);
  };
  return {part(input),
          gate_up,
          down,
          routes.OfTokens(first, length),
          part(route_weights),
          residual ? std::optional(part(*residual)) : std::nullopt,
          gate,
          is_interleaved,
          weighs_input,
          int8_input,
          part(out)};
}

Tensor ExpertLayer::SideOf(const Tensor& product, int side) const {
  return is_interleaved
             ? Select(SplitLastDim(product, 2), -1, side)
             : Narrow(product, -1, side * down.inputs(), down.inputs());
}

namespace rules {
namespace {

void CheckShapes(const ExpertLayer& layer) {
  const ExpertWeights& gate_up = layer.gate_up;
  const ExpertWeights& down = layer.down;
  const auto shape_of = [](const ExpertWeights& weights) {
    return Tensor::Shape{weights.experts(), weights.outputs(),
                         weights.inputs()};
  };
  const int64_t hidden = Extent(layer.input, 1);
  if (gate_up.outputs() % 2 != 0 || gate_up.inputs() != hidden) {
    FailValue("`gate_up` must hold weights of [E, 2I, ", hidden,
              "], as `input` has that many channels, got ",
              Span<size_t>(shape_of(gate_up)));
  }
  const Tensor::Shape wanted{gate_up.experts(), hidden, gate_up.outputs() / 2};
  Require(shape_of(down) == wanted, "`down` must hold weights of ",
          Span<size_t>(wanted), ", to follow `gate_up`, got ",
          Span<size_t>(shape_of(down)));
}

template <typename Args>
void CheckLayer(const Args& args) {
  RequireDtype("input", args.input, FloatTypes{});
  RequireRank("input", args.input, 2);
  CheckStack("gate_up", {args.gate_up, args.gate_up_bias});
  CheckStack("down", {args.down, args.down_bias});
  const ExpertLayer layer = Lower(args);
  CheckShapes(layer);
  CheckExpertWeights("gate_up", "gate_up_bias", layer.gate_up, args.input);
  CheckExpertWeights("down", "down_bias", layer.down, args.input);
  CheckRoutes(layer.routes);
  RequireShape("topk_ids", args.topk_ids,
               {args.input.size(0), args.topk_ids.size(1)});
  RequireDtype("topk_weights", args.topk_weights, FloatTypes{});
  RequireShape("topk_weights", args.topk_weights, args.topk_ids.shape());
  RequireFinite("alpha", args.alpha);
  Require(args.limit > 0, "`limit` must be positive, got ", args.limit);
  if (args.residual) RequireLike("residual", *args.residual, args.input);
  RequireLike("out", args.out, args.input);
}

}  // namespace

void Check(const FusedMoeArgs& args) { CheckLayer(args); }
void Check(const FusedMoeArgs2& args) { CheckLayer(args); }

}  // namespace rules
}  // namespace infini::ops
