#include "infini/ops/operators/gemm.h"

#include "ops/checks.h"
#include "ops/matmul/product.h"
#include "outputs/gemm.h"

namespace infini::ops {
namespace {

Tensor Oriented(const Tensor& matrices, std::optional<int> transposed) {
  return transposed.value_or(0) != 0 ? SwapDims(matrices, -1, -2) : matrices;
}

}  // namespace

namespace rules {

void CheckSizes(const GemmArgs& args) {
  RequireRank("a", args.a, 2, kMaxRank);
  RequireRank("b", args.b, 2, kMaxRank);
  const Tensor a = Oriented(args.a, args.trans_a);
  const Tensor b = Oriented(args.b, args.trans_b);
  Require(a.size(-1) == b.size(-2),
          "op(`b`) must have as many rows as op(`a`) ",
          "has columns, got shapes ", a.shape(), " and ", b.shape());
}

void Check(const GemmArgs& args) {
  RequireDtype("a", args.a, FloatTypes{});
  RequireDtype("b", args.b, args.a.dtype());
  RequireDtype("y", args.y, args.a.dtype());
  CheckSizes(args);
  // Two matrices may serve a whole batch of outputs.
  Tensor::Shape shape = SpecOfY(args).shape();
  if (shape.size() == 2 && args.y.ndim() == 3) {
    shape.insert(shape.begin(), args.y.size(0));
  }
  RequireShape("y", args.y, shape);
  if (args.c) {
    RequireDtype("c", *args.c, args.a.dtype());
    RequireBroadcastsTo("c", *args.c, shape);
  }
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
