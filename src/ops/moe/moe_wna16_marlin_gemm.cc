#include "infini/ops/operators/moe_wna16_marlin_gemm.h"

#include "ops/moe/aligned_routes.h"
#include "ops/moe/marlin_types.h"
#include "ops/quantization/marlin_rules.h"

namespace infini::ops {

AlignedRoutes RoutesOf(const MoeWna16MarlinGemmArgs& args) {
  return {args.sorted_token_ids,
          args.expert_ids,
          args.num_tokens_past_padded,
          args.mul_topk_weights ? &args.topk_weights : nullptr,
          args.moe_block_size,
          args.top_k};
}

namespace rules {

namespace {

void CheckInput(const MoeWna16MarlinGemmArgs& args, const MarlinType& type) {
  const bool is_int8 = args.a.dtype() == DataType::kInt8 && !type.is_e4m3;
  if (!is_int8) RequireDtype("a", args.a, args.out.dtype());
  RequireShape("a", args.a, Tensor::Shape{args.size_m, args.size_k});
  CheckMarlinTiles(args.size_k, args.size_n, is_int8);
  Require(args.a_scales.has_value() == is_int8,
          "`a_scales` must be given exactly when `a` is int8");
  if (!is_int8) return;
  RequireLike("a_scales", *args.a_scales,
              Spec({args.size_m, int64_t{1}}, DataType::kFloat32, args.a));
}

void CheckGroupTerms(const MoeWna16MarlinGemmArgs& args, const MarlinType& type,
                     int64_t experts) {
  RequireRank("b_scales", args.b_scales, 3);
  const int64_t groups = Extent(args.b_scales, 1);
  const Tensor scales = Spec({experts, groups, args.size_n}, args.out);
  RequireLike("b_scales", args.b_scales, scales);
  const bool is_ordered = HasElements(args.g_idx_or_none);
  if (!is_ordered || args.is_full_k)
    CheckEvenGroups(args.b_scales, groups, args.size_k);
  Require(is_ordered == HasElements(args.perm_or_none),
          "`g_idx_or_none` and `perm_or_none` must come together");
  if (is_ordered) {
    const Tensor channels =
        Spec({experts, args.size_k}, DataType::kInt32, args.a);
    RequireLike("g_idx_or_none", *args.g_idx_or_none, channels);
    RequireLike("perm_or_none", *args.perm_or_none, channels);
  }
  const bool has_zeros = HasElements(args.b_zeros_or_none);
  Require(has_zeros == (type.zero_point == 0 && !type.is_e4m3),
          "`b_zeros_or_none` must be given exactly for uint4 and uint8");
  if (!has_zeros) return;
  RequireLike("b_zeros_or_none", *args.b_zeros_or_none,
              args.is_zp_float
                  ? scales
                  : Spec({experts, groups, args.size_n * type.bits / 32},
                         DataType::kInt32, args.a));
}

}  // namespace

void Check(const MoeWna16MarlinGemmArgs& args) {
  const MarlinType type = MarlinType::OfId(args.b_type_id);
  if (args.global_scale) FailUnsupported("`global_scale` is for e2m1 weights");
  RequireDtype("out", args.out, HalfTypes{});
  CheckInput(args, type);
  CheckTopK(args.top_k);
  RequireShape("out", args.out,
               Tensor::Shape{args.size_m * args.top_k, args.size_n});
  RequireContiguous("out", args.out);
  RequireRank("b_q_weight", args.b_q_weight, 3);
  const int64_t experts = Extent(args.b_q_weight, 0);
  RequireLike("b_q_weight", args.b_q_weight,
              Spec({experts, args.size_k / 16, args.size_n * type.bits / 2},
                   DataType::kInt32, args.a));
  RequireContiguous("b_q_weight", args.b_q_weight);
  CheckGroupTerms(args, type, experts);
  if (args.b_bias_or_none) {
    RequireLike("b_bias_or_none", *args.b_bias_or_none,
                Spec({experts, args.size_n}, args.out));
  }
  CheckAlignedRoutes(RoutesOf(args), args.size_m, "num_tokens_past_padded",
                     "moe_block_size");
}

}  // namespace rules

}  // namespace infini::ops
