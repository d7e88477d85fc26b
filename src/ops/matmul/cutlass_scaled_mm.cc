#include "infini/ops/operators/cutlass_scaled_mm.h"

#include "ops/checks.h"
#include "outputs/cutlass_scaled_mm.h"

namespace infini::ops::rules {

namespace {

void CheckScale(const char* name, const Tensor& scale,
                Span<Tensor::Size> shape) {
  RequireDtype(name, scale, DataType::kFloat32);
  if (scale.numel() != 1) RequireShape(name, scale, shape);
}

}  // namespace

void CheckSizes(const CutlassScaledMmArgs& args) {
  RequireRank("a", args.a, 2);
  RequireRank("b", args.b, 2);
}

void Check(const CutlassScaledMmArgs& args) {
  CheckSizes(args);
  RequireLike("out", args.out, SpecOfOut(args));
  RequireDtype("out", args.out, FloatTypes{});
  RequireDtype("a", args.a, DataType::kInt8);
  RequireLike("b", args.b, Spec({args.a.size(1), args.b.size(1)}, args.a));
  CheckScale("scale_a", args.scale_a, {args.a.size(0), size_t{1}});
  CheckScale("scale_b", args.scale_b, {size_t{1}, args.b.size(1)});
  if (args.bias)
    RequireLike("bias", *args.bias, Spec({args.b.size(1)}, args.out));
}

}  // namespace infini::ops::rules
