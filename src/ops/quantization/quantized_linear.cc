#include "outputs/quantized_linear.h"

#include "ops/matmul/fused_rules.h"
#include "ops/quantization/packed_weight.h"

namespace infini::ops::rules {

namespace {

// Of `rows`, and of `columns` or none.
void CheckPart(const char* name, const Tensor& part, DataType dtype,
               size_t rows, size_t columns) {
  RequireRank(name, part, 2);
  RequireLike(name, part,
              Spec({rows, part.size(1) > 0 ? columns : 0}, dtype, part));
  RequireContiguous(name, part);
}

void CheckPackedWeight(const QuantizedLinearArgs& args) {
  const size_t rows = args.codes.size(0);
  const size_t groups = args.codes.size(1);
  RequireDtype("codes", args.codes, TypeList<uint8_t, int8_t, Float8E4M3>{});
  RequireContiguous("codes", args.codes);
  RequireDtype("group_scales", args.group_scales, ScaleTypes{});
  RequireShape("group_scales", args.group_scales, {rows, groups});
  RequireContiguous("group_scales", args.group_scales);
  CheckPart("order", args.order, DataType::kInt32, args.order.size(0), 1);
  CheckPart("zero_points", args.zero_points, DataType::kInt8, rows, groups);
  CheckPart("row_scales", args.row_scales, DataType::kFloat32, rows, 1);

  const PackedWeight weight(args);
  const bool fits = weight.groups > 0 && weight.inputs > 0 &&
                    weight.padded_group % kCodeBlock == 0 &&
                    (weight.order != nullptr
                         ? weight.inputs <= weight.depth()
                         : weight.inputs % weight.groups == 0 &&
                               RoundUp(weight.inputs / weight.groups,
                                       kCodeBlock) == weight.padded_group);
  Require(fits, "`order` and `codes` must be of one packed weight, got shapes ",
          args.order.shape(), " and ", args.codes.shape());
}

}  // namespace

void CheckSizes(const QuantizedLinearArgs& args) {
  RequireRank("input", args.input, 1, kMaxRank);
  RequireRank("order", args.order, 2);
  RequireRank("codes", args.codes, 3);
  Require(args.input.size(-1) == args.order.size(0), "`input` must have the ",
          args.order.size(0), " channels of the packed weight, got shape ",
          args.input.shape());
  Require(!args.gated || args.codes.size(0) % 2 == 0,
          "the weight must have an even number of rows when `gated`, got ",
          args.codes.size(0));
}

void Check(const QuantizedLinearArgs& args) {
  RequireDtype("input", args.input, FloatTypes{});
  CheckSizes(args);
  CheckPackedWeight(args);
  RequireLike("out", args.out, SpecOfOut(args));
  CheckFusedSteps(args, args.codes.size(0));
}

}  // namespace infini::ops::rules
