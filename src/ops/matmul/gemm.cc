#include "infini/ops/operators/gemm.h"

#include "core/overlap.h"
#include "ops/checks.h"
#include "ops/matmul/product.h"

namespace infini::ops {
namespace {

Tensor Oriented(const Tensor& matrices, std::optional<int> transposed) {
  return transposed.value_or(0) != 0 ? SwapDims(matrices, -1, -2) : matrices;
}

Tensor OutputOf(const GemmArgs& args) {
  rules::RequireRank("a", args.a, 2, kMaxRank);
  rules::RequireRank("b", args.b, 2, kMaxRank);
  const Tensor a = Oriented(args.a, args.trans_a);
  const Tensor b = Oriented(args.b, args.trans_b);
  Require(a.size(-1) == b.size(-2),
          "op(`b`) must have as many rows as op(`a`) ",
          "has columns, got shapes ", a.shape(), " and ", b.shape());
  Tensor::Shape shape =
      rules::BroadcastShapes(LeadingShape(a, 2), LeadingShape(b, 2));
  shape.push_back(a.size(-2));
  shape.push_back(b.size(-1));
  return rules::Spec(shape, a);
}

}  // namespace

namespace rules {

Outputs Infer(const GemmArgs& args) { return {OutputOf(args)}; }

void Check(const GemmArgs& args) {
  RequireDtype("a", args.a, FloatTypes{});
  RequireDtype("b", args.b, args.a.dtype());
  RequireDtype("y", args.y, args.a.dtype());
  // Two matrices may serve a whole batch of outputs.
  Tensor::Shape shape = OutputOf(args).shape();
  if (shape.size() == 2 && args.y.ndim() == 3) {
    shape.insert(shape.begin(), args.y.size(0));
  }
  RequireShape("y", args.y, shape);
  if (args.c) {
    RequireDtype("c", *args.c, args.a.dtype());
    RequireBroadcastsTo("c", *args.c, shape);
  }
  Require(args.y.numel() == 0 ||
              !(SameElements(args.y, args.a) || SameElements(args.y, args.b)),
          "`y` is written and must not overlap `a` or `b`");
}

}  // namespace rules

MatrixProduct Lower(const GemmArgs& args) {
  const float beta = args.beta.value_or(1);
  MatrixProduct product(Oriented(args.a, args.trans_a),
                        Oriented(args.b, args.trans_b),
                        beta != 0 ? args.c : std::nullopt, args.y);
  product.alpha = args.alpha.value_or(1);
  product.beta = beta;
  product.allows_tf32 = true;
  return product;
}

}  // namespace infini::ops
