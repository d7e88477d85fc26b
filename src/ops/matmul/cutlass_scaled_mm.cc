#include "infini/ops/operators/cutlass_scaled_mm.h"

#include "ops/checks.h"

namespace infini::ops::rules {

namespace {

Tensor OutputOf(const CutlassScaledMmArgs& args) {
  RequireRank("a", args.a, 2);
  RequireRank("b", args.b, 2);
  return Spec({args.a.size(0), args.b.size(1)}, args.out_dtype, args.a);
}

void CheckScale(const char* name, const Tensor& scale,
                Span<Tensor::Size> shape) {
  RequireDtype(name, scale, DataType::kFloat32);
  if (scale.numel() != 1) RequireShape(name, scale, shape);
}

}  // namespace

Outputs Infer(const CutlassScaledMmArgs& args) { return {OutputOf(args)}; }

void Check(const CutlassScaledMmArgs& args) {
  RequireLike("out", args.out, OutputOf(args));
  RequireDtype("out", args.out, FloatTypes{});
  RequireDtype("a", args.a, DataType::kInt8);
  RequireLike("b", args.b, Spec({args.a.size(1), args.b.size(1)}, args.a));
  CheckScale("scale_a", args.scale_a, {args.a.size(0), size_t{1}});
  CheckScale("scale_b", args.scale_b, {size_t{1}, args.b.size(1)});
  if (args.bias)
    RequireLike("bias", *args.bias, Spec({args.b.size(1)}, args.out));
}

}  // namespace infini::ops::rules
