#include "outputs/quantize_weight.h"

#include "ops/quantization/packing_rules.h"

namespace infini::ops::rules {

void CheckSizes(const QuantizeWeightArgs& args) {
  CheckBits(args.bits);
  RequireDtype("weight", args.weight, FloatTypes{});
  RequireRank("weight", args.weight, 2);
  const int64_t channels = Extent(args.weight, 1);
  CheckGroups("weight", args.weight, 1, channels, true);
  Require(args.group_size > 0 ? channels % args.group_size == 0
                              : args.group_size >= -1,
          "`group_size` must divide the ", channels,
          " input channels, or be 0 or -1 for all of them, got ",
          args.group_size);
}

void Check(const QuantizeWeightArgs& args) {
  CheckSizes(args);
  CheckPackedOutputs(args);
}

}  // namespace infini::ops::rules
