#include "infini/ops/operators/matmul.h"

#include "ops/checks.h"
#include "ops/matmul/product.h"

namespace infini::ops {
namespace {

Tensor LeftMatrices(const Tensor& input) {
  return input.ndim() == 1 ? Unsqueeze(input, 0) : input;
}

Tensor RightMatrices(const Tensor& other) {
  return other.ndim() == 1 ? Unsqueeze(other, 1) : other;
}

Tensor OutputOf(const MatmulArgs& args) {
  rules::RequireRank("input", args.input, 1, kMaxRank);
  rules::RequireRank("other", args.other, 1, kMaxRank);
  const Tensor a = LeftMatrices(args.input);
  const Tensor b = RightMatrices(args.other);
  Require(a.size(-1) == b.size(-2),
          "`other` must have as many rows as `input` has columns, got shapes ",
          args.input.shape(), " and ", args.other.shape());
  Tensor::Shape shape =
      rules::BroadcastShapes(LeadingShape(a, 2), LeadingShape(b, 2));
  if (args.input.ndim() > 1) shape.push_back(a.size(-2));
  if (args.other.ndim() > 1) shape.push_back(b.size(-1));
  return rules::Spec(shape, a);
}

}  // namespace

namespace rules {

Outputs Infer(const MatmulArgs& args) { return {OutputOf(args)}; }

void Check(const MatmulArgs& args) {
  RequireDtype("input", args.input, FloatTypes{});
  RequireDtype("other", args.other, args.input.dtype());
  RequireLike("out", args.out, OutputOf(args));
}

}  // namespace rules

MatrixProduct Lower(const MatmulArgs& args) {
  Tensor y = args.out;
  if (args.other.ndim() == 1) y = Unsqueeze(y, -1);
  if (args.input.ndim() == 1) y = Unsqueeze(y, -2);
  return {LeftMatrices(args.input), RightMatrices(args.other), std::nullopt, y};
}

}  // namespace infini::ops
