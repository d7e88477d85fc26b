// The checks of a packed weight, for the operators that read one.

#ifndef INFINI_OPS_OPS_QUANTIZATION_PACKED_RULES_H_
#define INFINI_OPS_OPS_QUANTIZATION_PACKED_RULES_H_

#include "ops/checks.h"
#include "ops/quantization/packed_weight.h"

namespace infini::ops::rules {

// Of `rows`, and of `columns` or none.
template <typename Types>
void CheckPart(const char* name, const Tensor& part, Types types, size_t rows,
               size_t columns) {
  RequireRank(name, part, 2);
  RequireDtype(name, part, types);
  RequireShape(name, part, {rows, part.size(1) > 0 ? columns : 0});
  RequireContiguous(name, part);
}

inline void CheckRowScales(const Tensor& scales, const PackedWeight& weight) {
  const auto rows = static_cast<size_t>(weight.rows);
  if (!weight.has_super_blocks())
    return CheckPart("row_scales", scales, TypeList<float>{}, rows, 1);
  const int64_t columns =
      SuperColumn(weight.shift, RoundUp(weight.depth(), kSuperBlock));
  RequireLike("row_scales", scales,
              Spec({weight.rows, columns}, DataType::kFloat16, scales));
  RequireContiguous("row_scales", scales);
}

// The ranks of `order` and `codes` have been checked.
template <typename Args>
void CheckPackedWeight(const Args& args) {
  const size_t rows = args.codes.size(0);
  const size_t groups = args.codes.size(1);
  RequireDtype("codes", args.codes, TypeList<uint8_t, int8_t, Float8E4M3>{});
  RequireContiguous("codes", args.codes);
  RequireDtype("group_scales", args.group_scales, ScaleTypes{});
  RequireShape("group_scales", args.group_scales, {rows, groups});
  RequireContiguous("group_scales", args.group_scales);
  CheckPart("order", args.order, TypeList<int32_t>{}, args.order.size(0), 1);
  CheckPart("zero_points", args.zero_points,
            TypeList<int8_t, Float16, uint8_t>{}, rows, groups);
  RequireRank("row_scales", args.row_scales, 2);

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
  Require(GoTogether(args.group_scales.dtype(), weight.shift),
          "`group_scales` and `zero_points` must be of one packed weight, got ",
          args.group_scales.dtype(), " and ", args.zero_points.dtype());
  CheckRowScales(args.row_scales, weight);
}

}  // namespace infini::ops::rules

#endif  // INFINI_OPS_OPS_QUANTIZATION_PACKED_RULES_H_
