#include "outputs/pack_gptq.h"

#include "ops/quantization/packing_rules.h"
#include "ops/quantization/stored_weight.h"

namespace infini::ops {
namespace rules {

void CheckSizes(const PackGptqArgs& args) {
  CheckBits(args.bits);
  RequireDtype("qweight", args.qweight, DataType::kInt32);
  RequireRank("qweight", args.qweight, 2);
  RequireDtype("scales", args.scales, FloatTypes{});
  RequireRank("scales", args.scales, 2);
  RequireShape("scales", args.scales,
               {args.scales.size(0), args.qweight.size(1)});
  const int64_t channels = Extent(SpecOfOrder(args), 0);
  CheckGroups("scales", args.scales, Extent(args.scales, 0), channels,
              args.whole_groups);
  CheckGroupIndices("g_idx", args.g_idx, channels, args.whole_groups);
}

void Check(const PackGptqArgs& args) {
  CheckSizes(args);
  Require(args.version == 1 || args.version == 2,
          "`version` must be 1 or 2, got ", args.version);
  if (args.qzeros) {
    CheckWords("qzeros", *args.qzeros, Extent(args.scales, 0),
               WordsFor(Extent(args.scales, 1), args.bits));
  }
  CheckPackedOutputs(args);
}

}  // namespace rules

StoredWeight Lower(const PackGptqArgs& args) {
  const auto bits = static_cast<int>(args.bits);
  StoredWeight stored{
      {args.qweight.T(), bits, 1}, {}, {"scales", args.scales.T()}};
  if (args.qzeros) {
    stored.zero_points = {args.qzeros->T(), bits, 0};
    if (args.version == 1)
      stored.zero_points.addend = bits == 4 ? 0x11111111 : 0x01010101;
  }
  if (args.g_idx) stored.group_indices = {"g_idx", *args.g_idx};
  stored.has_whole_groups = args.whole_groups;
  return stored;
}

}  // namespace infini::ops
