#include "infini/ops/operators/matmul.h"

#include "ops/checks.h"
#include "ops/matmul/product.h"
#include "outputs/matmul.h"

namespace infini::ops {
namespace {

Tensor LeftMatrices(const Tensor& input) {
  return input.ndim() == 1 ? Unsqueeze(input, 0) : input;
}

Tensor RightMatrices(const Tensor& other) {
  return other.ndim() == 1 ? Unsqueeze(other, 1) : other;
}

}  // namespace

namespace rules {

void CheckSizes(const MatmulArgs& args) {
  RequireRank("input", args.input, 1, kMaxRank);
  RequireRank("other", args.other, 1, kMaxRank);
  const Tensor a = LeftMatrices(args.input);
  const Tensor b = RightMatrices(args.other);
  Require(a.size(-1) == b.size(-2),
          "`other` must have as many rows as `input` has columns, got shapes ",
          args.input.shape(), " and ", args.other.shape());
}

void Check(const MatmulArgs& args) {
  RequireDtype("input", args.input, FloatTypes{});
  RequireDtype("other", args.other, args.input.dtype());
  CheckSizes(args);
  RequireLike("out", args.out, SpecOfOut(args));
}

}  // namespace rules

MatrixProduct Lower(const MatmulArgs& args) {
  Tensor y = args.out;
  if (args.other.ndim() == 1) y = Unsqueeze(y, -1);
  if (args.input.ndim() == 1) y = Unsqueeze(y, -2);
  return {LeftMatrices(args.input), RightMatrices(args.other), std::nullopt, y};
}

}  // namespace infini::ops
