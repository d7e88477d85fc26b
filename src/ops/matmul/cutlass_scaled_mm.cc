#include "infini/ops/operators/cutlass_scaled_mm.h"

#include "ops/checks.h"
#include "ops/matmul/scale_terms.h"
#include "outputs/cutlass_scaled_mm.h"

namespace infini::ops {

namespace {

size_t BlocksIn(size_t size) { return CeilDiv(size, kScaleBlock); }

bool HasShape(const Tensor& tensor, size_t rows, size_t columns) {
  return tensor.ndim() == 2 && tensor.size(0) == rows &&
         tensor.size(1) == columns;
}

// One for each of `count` lines, as a vector or a column.
bool IsByLine(const Tensor& scale, size_t count) {
  return scale.numel() == 1 || HasShape(scale, count, 1) ||
         (scale.ndim() == 1 && scale.size(0) == count);
}

// `scale_a` shows it, unless K is a single block.
bool AreByBlock(const CutlassScaledMmArgs& args) {
  return args.scale_a.ndim() == 2 && args.scale_a.size(1) != 1;
}

bool IsByColumn(const CutlassScaledMmArgs& args) {
  const size_t n = args.b.size(1);
  return !AreByBlock(args) &&
         (IsByLine(args.scale_b, n) || HasShape(args.scale_b, 1, n));
}

Tensor AsColumn(const Tensor& scale, size_t count) {
  return Filling(scale.ndim() == 1 ? Unsqueeze(scale, 1) : scale,
                 Tensor::Shape{count, 1});
}

}  // namespace

namespace rules {

namespace {

void CheckScales(const CutlassScaledMmArgs& args) {
  RequireDtype("scale_a", args.scale_a, DataType::kFloat32);
  RequireDtype("scale_b", args.scale_b, DataType::kFloat32);
  const size_t m = args.a.size(0);
  const size_t n = args.b.size(1);
  const size_t groups = BlocksIn(args.a.size(1));
  Require(IsByLine(args.scale_a, m) || HasShape(args.scale_a, m, groups),
          "`scale_a` must have one element, or shape [", m, ", 1] or [", m,
          "], or by blocks of 128 [", m, ", ", groups, "], got ",
          args.scale_a.shape());
  if (IsByColumn(args)) return;
  const bool fits_blocks = HasShape(args.scale_b, groups, BlocksIn(n)) ||
                           HasShape(args.scale_b, groups, n);
  if (AreByBlock(args)) {
    return Require(fits_blocks, "`scale_b` must go by blocks as `scale_a` does",
                   ", and so have shape [", groups, ", ", BlocksIn(n), "] or [",
                   groups, ", ", n, "], got ", args.scale_b.shape());
  }
  Require(fits_blocks && groups == 1,
          "`scale_b` must have one element, or shape [1, ", n, "], [", n,
          ", 1] or [", n, "], unless `scale_a` goes by blocks too, got ",
          args.scale_b.shape());
}

}  // namespace

void CheckSizes(const CutlassScaledMmArgs& args) {
  RequireRank("a", args.a, 2);
  RequireRank("b", args.b, 2);
  Require(args.b.size(0) == args.a.size(1),
          "`b` must have a row for each of the ", args.a.size(1),
          " columns of `a`, as a weight's transpose does, got shape ",
          args.b.shape());
  if (!Contains(FloatTypes{}, args.out_dtype))
    FailType("`out_dtype` must be float16, bfloat16 or float32, got ",
             args.out_dtype);
}

void Check(const CutlassScaledMmArgs& args) {
  CheckSizes(args);
  RequireLike("out", args.out, SpecOfOut(args));
  RequireDtype("a", args.a, CodeTypes{});
  RequireDtype("b", args.b, args.a.dtype());
  CheckScales(args);
  if (!args.bias) return;
  RequireDtype("bias", *args.bias, args.out_dtype);
  if (args.bias->ndim() == 2)
    return RequireBroadcastsTo("bias", *args.bias, args.out.shape());
  RequireShape("bias", *args.bias, {args.b.size(1)});
}

}  // namespace rules

ScaleTerms Lower(const CutlassScaledMmArgs& args) {
  const size_t n = args.b.size(1);
  ScaleTerms terms{AreByBlock(args), 1, args.scale_a, args.scale_b, {}};
  if (!terms.are_by_block) terms.of_a = AsColumn(args.scale_a, args.a.size(0));
  if (IsByColumn(args) && !HasShape(args.scale_b, 1, n))
    terms.of_b = AsColumn(args.scale_b, n).T();
  if (terms.of_b.size(1) != n) terms.columns_per_scale = kScaleBlock;
  if (args.bias) terms.bias = Expand(*args.bias, args.out.shape());
  return terms;
}

}  // namespace infini::ops
