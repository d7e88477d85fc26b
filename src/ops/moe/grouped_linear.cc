#include "outputs/grouped_linear.h"

#include "ops/moe/expert_rules.h"

namespace infini::ops {
namespace {

template <typename Args>
GroupedProduct ProductOf(const Args& args) {
  const ExpertWeights weights(args.weight, args.bias);
  const Routes routes{args.topk_ids, args.expert_map, weights.experts()};
  const Tensor input =
      args.input.ndim() == 2 ? ForEachChoice(args.input, routes) : args.input;
  return {input, std::nullopt, weights, routes, args.int8_input, args.out};
}

}  // namespace

GroupedProduct Lower(const GroupedLinearArgs& args) { return ProductOf(args); }

GroupedProduct Lower(const GroupedLinearArgs2& args) { return ProductOf(args); }

namespace rules {
namespace {

template <typename Args>
void CheckShapes(const Args& args) {
  const ExpertWeights weights(args.weight, args.bias);
  CheckStack("weight", weights);
  CheckRoutes({args.topk_ids, args.expert_map, weights.experts()});
  RequireRank("input", args.input, 2, 3);
  Tensor::Shape shape = args.topk_ids.shape().first(args.input.ndim() - 1);
  shape.push_back(weights.inputs());
  RequireShape("input", args.input, shape);
}

template <typename Args>
void CheckProduct(const Args& args) {
  RequireDtype("input", args.input, FloatTypes{});
  CheckShapes(args);
  CheckExpertWeights("weight", "bias", {args.weight, args.bias}, args.input);
  RequireLike("out", args.out, SpecOfOut(args));
}

}  // namespace

void CheckSizes(const GroupedLinearArgs& args) { CheckShapes(args); }
void CheckSizes(const GroupedLinearArgs2& args) { CheckShapes(args); }
void Check(const GroupedLinearArgs& args) { CheckProduct(args); }
void Check(const GroupedLinearArgs2& args) { CheckProduct(args); }

}  // namespace rules
}  // namespace infini::ops
