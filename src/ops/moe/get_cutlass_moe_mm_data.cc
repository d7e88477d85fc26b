#include "infini/ops/operators/get_cutlass_moe_mm_data.h"

#include "ops/moe/routing.h"

namespace infini::ops::rules {

void Check(const GetCutlassMoeMmDataArgs& args) {
  const auto check = [&](const char* name, const Tensor& tensor,
                         const Tensor::Shape& shape) {
    RequireLike(name, tensor, Spec(shape, DataType::kInt32, tensor));
    RequireContiguous(name, tensor);
  };
  RequireRank("topk_ids", args.topk_ids, 2);
  check("topk_ids", args.topk_ids, args.topk_ids.shape());
  CheckRouteCounts(args.topk_ids, args.num_experts);
  Require(InRange(args.n, 1 << 30) && InRange(args.k, 1 << 30),
          "`n` and `k` must be from 0 to 2^30 - 1, got ", args.n, " and ",
          args.k);
  const int64_t experts = args.num_experts;
  check("expert_offsets", args.expert_offsets, {experts + 1});
  check("problem_sizes1", args.problem_sizes1, {experts, int64_t{3}});
  check("problem_sizes2", args.problem_sizes2, {experts, int64_t{3}});
  check("input_permutation", args.input_permutation, {Numel(args.topk_ids)});
  check("output_permutation", args.output_permutation, {Numel(args.topk_ids)});
  if (args.blockscale_offsets)
    check("blockscale_offsets", *args.blockscale_offsets, {experts + 1});
}

}  // namespace infini::ops::rules
