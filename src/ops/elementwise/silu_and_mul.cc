#include "infini/ops/operators/silu_and_mul.h"

#include "ops/checks.h"

namespace infini::ops::rules {

namespace {

Tensor OutputOf(const SiluAndMulArgs& args) {
  RequireRank("input", args.input, 1, kMaxRank);
  Require(args.input.size(-1) % 2 == 0,
          "`input` must have an even last dimension, got shape ",
          args.input.shape());
  Tensor::Shape shape = args.input.shape();
  shape.back() /= 2;
  return Spec(shape, args.input);
}

}  // namespace

Outputs Infer(const SiluAndMulArgs& args) { return {OutputOf(args)}; }

void Check(const SiluAndMulArgs& args) {
  RequireDtype("input", args.input, FloatAndDoubleTypes{});
  RequireLike("out", args.out, OutputOf(args));
}

}  // namespace infini::ops::rules
