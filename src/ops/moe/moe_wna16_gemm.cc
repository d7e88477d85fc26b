#include "outputs/moe_wna16_gemm.h"

#include "ops/moe/aligned_routes.h"
#include "ops/quantization/packing_rules.h"

namespace infini::ops {

AlignedRoutes RoutesOf(const MoeWna16GemmArgs& args) {
  return {args.sorted_token_ids,
          args.expert_ids,
          args.num_tokens_post_pad,
          args.topk_weights ? &*args.topk_weights : nullptr,
          args.block_size_m,
          args.top_k};
}

namespace rules {

void CheckSizes(const MoeWna16GemmArgs& args) {
  RequireRank("input", args.input, 2);
  RequireRank("b_qweight", args.b_qweight, 3);
  CheckTopK(args.top_k);
}

void Check(const MoeWna16GemmArgs& args) {
  CheckSizes(args);
  RequireDtype("input", args.input, FloatTypes{});
  RequireLike("output", args.output, SpecOfOutput(args));
  RequireContiguous("output", args.output);
  CheckBits(args.bit, "bit");
  RequireRank("b_scales", args.b_scales, 3);
  const int64_t experts = Extent(args.b_qweight, 0);
  const int64_t n = Extent(args.b_qweight, 1);
  const int64_t k = Extent(args.input, 1);
  const int64_t groups = Extent(args.b_scales, 2);
  const auto bytes = [&](const Tensor::Shape& shape) {
    return Spec(shape, DataType::kUInt8, args.input);
  };
  RequireLike("b_qweight", args.b_qweight,
              bytes({experts, n, CeilDiv(k * args.bit, 8)}));
  RequireLike("b_scales", args.b_scales,
              Spec({experts, n, groups}, args.input));
  CheckEvenGroups(args.b_scales, groups, k);
  if (args.b_qzeros) {
    RequireLike("b_qzeros", *args.b_qzeros,
                bytes({experts, CeilDiv(n * args.bit, 8), groups}));
  }
  CheckAlignedRoutes(RoutesOf(args), Extent(args.input, 0),
                     "num_tokens_post_pad", "block_size_m");
}

}  // namespace rules

}  // namespace infini::ops
