#include "outputs/pack_gguf.h"

#include "ops/quantization/gguf_blocks.h"
#include "ops/quantization/packing_rules.h"

namespace infini::ops {

GgufLayout GgufLayoutOf(std::string_view type) {
  constexpr std::pair<std::string_view, GgufLayout> kLayouts[] = {
      {"Q4_0", {32, 18, 0, -1, -1, -1, 2}},
      {"Q4_1", {32, 20, 0, 2, -1, -1, 4}},
      {"Q5_0", {32, 22, 0, -1, -1, 2, 6}},
      {"Q5_1", {32, 24, 0, 2, -1, 4, 8}},
      {"Q8_0", {32, 34, 0, -1, -1, -1, 2}},
      {"Q4_K", {256, 144, 0, 2, 4, -1, 16}},
      {"Q5_K", {256, 176, 0, 2, 4, 16, 48}},
      {"Q6_K", {256, 210, 208, -1, 192, 128, 0}},
  };
  for (const auto& [name, layout] : kLayouts) {
    if (name == type) return layout;
  }
  FailValue(
      "`type` must be Q4_0, Q4_1, Q5_0, Q5_1, Q8_0, Q4_K, Q5_K or Q6_K, got \"",
      type, "\"");
}

namespace rules {

void CheckSizes(const PackGgufArgs& args) {
  const GgufLayout layout = GgufLayoutOf(args.type);
  RequireDtype("weight", args.weight, DataType::kUInt8);
  RequireRank("weight", args.weight, 2);
  const int64_t bytes = Extent(args.weight, 1);
  Require(bytes % layout.bytes == 0, "`weight` must have rows of whole ",
          args.type, " blocks, of ", layout.bytes, " bytes, got shape ",
          args.weight.shape());
  CheckGroups("weight", args.weight, 1, bytes / layout.bytes * layout.weights,
              true);
}

void Check(const PackGgufArgs& args) {
  CheckSizes(args);
  CheckPackedOutputs(args);
}

}  // namespace rules
}  // namespace infini::ops
