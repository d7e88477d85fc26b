#include "infini/ops/operators/linear.h"

#include "ops/checks.h"
#include "ops/matmul/product.h"
#include "outputs/linear.h"

namespace infini::ops {
namespace rules {

void CheckSizes(const LinearArgs& args) {
  RequireRank("input", args.input, 1, kMaxRank);
  RequireRank("weight", args.weight, 2);
  RequireShape("weight", args.weight,
               {args.weight.size(0), args.input.size(-1)});
}

void Check(const LinearArgs& args) {
  RequireDtype("input", args.input, FloatTypes{});
  RequireDtype("weight", args.weight, args.input.dtype());
  CheckSizes(args);
  RequireLike("out", args.out, SpecOfOut(args));
  if (args.bias) {
    RequireDtype("bias", *args.bias, args.input.dtype());
    RequireShape("bias", *args.bias, {args.weight.size(0)});
  }
}

}  // namespace rules

MatrixProduct Lower(const LinearArgs& args) {
  if (args.input.ndim() > 1) {
    return {args.input, args.weight.T(), args.bias, args.out};
  }
  return {Unsqueeze(args.input, 0), args.weight.T(), args.bias,
          Unsqueeze(args.out, 0)};
}

}  // namespace infini::ops
