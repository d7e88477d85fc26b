#ifndef INFINI_OPS_OPS_QUANTIZATION_QUANTIZER_RULES_H_
#define INFINI_OPS_OPS_QUANTIZATION_QUANTIZER_RULES_H_

// The arguments that `quantize` shares with its fused forms.

#include "ops/checks.h"

namespace infini::ops::rules {

template <typename Args>
void CheckQuantizerSizes(const Args& args) {
  RequireRank("input", args.input, 1, kMaxRank);
  Require(args.group_size >= -1 && args.group_size <= INT32_MAX,
          "`group_size` must be positive and below 2^31, or 0 or -1 for a "
          "whole row, got ",
          args.group_size);
  if (args.dtype && !Contains(CodeTypes{}, *args.dtype))
    FailType("`dtype` must be float8_e4m3fn or int8, got ", *args.dtype);
}

template <typename Args>
void CheckQuantizer(const Args& args) {
  RequireDtype("input", args.input, FloatTypes{});
  CheckSizes(args);
  Require(!args.per_tensor || args.group_size <= 0,
          "`per_tensor` leaves no groups, but `group_size` is ",
          args.group_size);
  RequireLike("out", args.out, SpecOfOut(args));
  RequireLike("scales", args.scales, SpecOfScales(args));
  if (!args.scale) return;
  Require(!args.ue8m0,
          "`ue8m0` rounds the scales that are chosen, but `scale` is given");
  RequireDtype("scale", *args.scale, DataType::kFloat32);
  if (args.scale->numel() != 1)
    RequireBroadcastsTo("scale", *args.scale, args.scales.shape(),
                        "the scales'");
}

}  // namespace infini::ops::rules

#endif  // INFINI_OPS_OPS_QUANTIZATION_QUANTIZER_RULES_H_
