#include "outputs/quantized_embedding.h"

#include "ops/quantization/packed_rules.h"

namespace infini::ops::rules {

void CheckSizes(const QuantizedEmbeddingArgs& args) {
  RequireRank("input", args.input, 0, kMaxRank - 1);
  RequireRank("order", args.order, 2);
  RequireRank("codes", args.codes, 3);
}

void Check(const QuantizedEmbeddingArgs& args) {
  RequireDtype("input", args.input, IndexTypes{});
  CheckSizes(args);
  CheckPackedWeight(args);
  RequireDtype("out", args.out, FloatTypes{});
  RequireShape("out", args.out, SpecOfOut(args).shape());
}

}  // namespace infini::ops::rules
