#include "outputs/pack_compressed.h"

#include "ops/quantization/packing_rules.h"
#include "ops/quantization/stored_weight.h"

namespace infini::ops {

namespace {

int BitsOf(const PackCompressedArgs& args) {
  const DataType dtype = args.weight.dtype();
  if (dtype == DataType::kInt32) return static_cast<int>(args.bits);
  return dtype == DataType::kUInt8 ? 4 : 8;
}

int64_t GroupCount(const PackCompressedArgs& args) {
  return args.weight_scale.ndim() == 2 ? Extent(args.weight_scale, 1) : 1;
}

}  // namespace

namespace rules {

namespace {

void CheckScales(const PackCompressedArgs& args) {
  const size_t rows = args.weight.size(0);
  if (args.weight.dtype() == DataType::kUInt8) {
    RequireDtype("weight_scale", args.weight_scale,
                 TypeList<uint8_t, Float8E4M3>{});
  } else {
    RequireDtype("weight_scale", args.weight_scale, FloatTypes{});
  }
  if (args.weight_scale.numel() != 1 || !args.whole_groups) {
    RequireShape("weight_scale", args.weight_scale,
                 {rows, static_cast<size_t>(GroupCount(args))});
  }
  if (const auto& divisor = args.weight_global_scale) {
    Require(args.weight_scale.dtype() != DataType::kUInt8,
            "`weight_scale` of uint8 is MXFP4's, which has no "
            "`weight_global_scale`; pass NVFP4's as float8_e4m3fn");
    RequireDtype("weight_global_scale", *divisor, DataType::kFloat32);
    if (divisor->numel() != 1)
      RequireShape("weight_global_scale", *divisor, {rows});
  }
}

void CheckZeroPoints(const PackCompressedArgs& args, const Tensor& points) {
  const DataType dtype = args.weight.dtype();
  Require(dtype == DataType::kInt32 || dtype == DataType::kInt8,
          "`weight_zero_point` is for integers, but `weight` is ", dtype);
  RequireDtype("weight_zero_point", points, TypeList<int32_t, int8_t>{});
  if (points.dtype() == DataType::kInt8)
    return RequireShape("weight_zero_point", points, args.weight_scale.shape());
  CheckWords("weight_zero_point", points,
             WordsFor(Extent(args.weight, 0), BitsOf(args)), GroupCount(args));
}

}  // namespace

void CheckSizes(const PackCompressedArgs& args) {
  CheckBits(args.bits);
  RequireDtype("weight", args.weight,
               TypeList<int32_t, int8_t, Float8E4M3, uint8_t>{});
  RequireRank("weight", args.weight, 2);
  CheckScales(args);
  const auto in_word =
      static_cast<int64_t>(8 * args.weight.element_size() / BitsOf(args));
  const int64_t room = Extent(args.weight, 1) * in_word;
  const int64_t channels = args.in_features.value_or(room);
  Require(channels <= room && channels > room - in_word,
          "`in_features` must end in the last word of `weight`, which holds ",
          room, " channels, got ", channels);
  CheckGroups("weight_scale", args.weight_scale, GroupCount(args), channels,
              args.whole_groups);
  CheckGroupIndices("weight_g_idx", args.weight_g_idx, channels,
                    args.whole_groups);
}

void Check(const PackCompressedArgs& args) {
  CheckSizes(args);
  if (args.weight_zero_point) CheckZeroPoints(args, *args.weight_zero_point);
  CheckPackedOutputs(args);
}

}  // namespace rules

StoredWeight Lower(const PackCompressedArgs& args) {
  const Tensor::Shape shape{args.weight.size(0),
                            static_cast<size_t>(GroupCount(args))};
  StoredWeight stored{{args.weight, BitsOf(args), 1},
                      {},
                      {"weight_scale", Filling(args.weight_scale, shape)}};
  if (const auto& points = args.weight_zero_point)
    stored.zero_points = {Filling(*points, shape), BitsOf(args), 0};
  if (args.weight_g_idx)
    stored.group_indices = {"weight_g_idx", *args.weight_g_idx};
  if (const auto& divisor = args.weight_global_scale)
    stored.divisors = {"weight_global_scale", Filling(*divisor, {shape[0]})};
  stored.has_whole_groups = args.whole_groups;
  return stored;
}

}  // namespace infini::ops
