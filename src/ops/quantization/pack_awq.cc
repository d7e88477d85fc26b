#include "outputs/pack_awq.h"

#include "ops/quantization/packing_rules.h"
#include "ops/quantization/stored_weight.h"

namespace infini::ops {
namespace rules {

void CheckSizes(const PackAwqArgs& args) {
  RequireRank("qweight", args.qweight, 2);
  RequireDtype("scales", args.scales, FloatTypes{});
  RequireRank("scales", args.scales, 2);
  const int64_t channels = Extent(args.qweight, 0);
  const int64_t words = WordsFor(Extent(args.scales, 1), 4);
  CheckWords("qweight", args.qweight, channels, words);
  CheckGroups("scales", args.scales, Extent(args.scales, 0), channels, true);
  CheckWords("qzeros", args.qzeros, Extent(args.scales, 0), words);
}

void Check(const PackAwqArgs& args) {
  CheckSizes(args);
  CheckPackedOutputs(args);
}

}  // namespace rules

StoredWeight Lower(const PackAwqArgs& args) {
  const auto fields_of = [](const Tensor& words) {
    Fields fields(words.T(), 4, 0);
    fields.is_interleaved = true;
    return fields;
  };
  return {fields_of(args.qweight),
          fields_of(args.qzeros),
          {"scales", args.scales.T()}};
}

}  // namespace infini::ops
