#include "infini/ops/operators/moe_align_block_size.h"

#include "ops/moe/routing.h"
#include "outputs/moe_align_block_size.h"

namespace infini::ops::rules {

namespace {

void CheckVector(const char* name, const Tensor& tensor, int64_t least) {
  RequireDtype(name, tensor, DataType::kInt32);
  RequireRank(name, tensor, 1);
  RequireContiguous(name, tensor);
  Require(Numel(tensor) >= least, "`", name, "` must have at least ", least,
          " elements, got shape ", tensor.shape());
}

}  // namespace

void CheckSizes(const MoeAlignBlockSizeArgs& args) {
  CheckRouteCounts(args.topk_ids, args.num_experts);
  Require(InRange(args.block_size - 1, 1 << 16),
          "`block_size` must be from 1 to 65536, got ", args.block_size);
}

void Check(const MoeAlignBlockSizeArgs& args) {
  RequireDtype("topk_ids", args.topk_ids, DataType::kInt32);
  RequireContiguous("topk_ids", args.topk_ids);
  CheckSizes(args);
  // The most that the padded length can be.
  const int64_t capacity = Numel(SpecOfSortedTokenIds(args));
  if (args.expert_map)
    CheckVector("expert_map", *args.expert_map, args.num_experts);
  CheckVector("sorted_token_ids", args.sorted_token_ids, capacity);
  CheckVector("experts_ids", args.experts_ids, capacity / args.block_size);
  RequireLike("num_tokens_post_pad", args.num_tokens_post_pad,
              SpecOfNumTokensPostPad(args));
}

}  // namespace infini::ops::rules
