#include "infini/ops/operators/moe_align_block_size.h"

#include "ops/moe/routing.h"

namespace infini::ops::rules {

namespace {

// The most that the padded length can be.
int64_t CapacityOf(const MoeAlignBlockSizeArgs& args) {
  constexpr int64_t kLimit = 1 << 30;
  const int64_t count = Numel(args.topk_ids);
  Require(InRange(args.num_experts - 1, kMostExperts),
          "`num_experts` must be from 1 to ", kMostExperts, ", got ",
          args.num_experts);
  Require(InRange(args.block_size - 1, 1 << 16),
          "`block_size` must be from 1 to 65536, got ", args.block_size);
  Require(count <= kLimit,
          "`topk_ids` must have at most 2^30 elements, got shape ",
          args.topk_ids.shape());
  return count + Min(count, args.num_experts) * (args.block_size - 1);
}

void CheckVector(const char* name, const Tensor& tensor, int64_t least) {
  RequireDtype(name, tensor, DataType::kInt32);
  RequireRank(name, tensor, 1);
  RequireContiguous(name, tensor);
  Require(Numel(tensor) >= least, "`", name, "` must have at least ", least,
          " elements, got shape ", tensor.shape());
}

}  // namespace

Outputs Infer(const MoeAlignBlockSizeArgs& args) {
  const auto vector = [&](int64_t size) {
    return Spec({size}, DataType::kInt32, args.topk_ids);
  };
  const int64_t capacity = CapacityOf(args);
  return {vector(capacity), vector(CeilDiv(capacity, args.block_size)),
          vector(1)};
}

void Check(const MoeAlignBlockSizeArgs& args) {
  RequireDtype("topk_ids", args.topk_ids, DataType::kInt32);
  RequireContiguous("topk_ids", args.topk_ids);
  const int64_t capacity = CapacityOf(args);
  if (args.expert_map)
    CheckVector("expert_map", *args.expert_map, args.num_experts);
  CheckVector("sorted_token_ids", args.sorted_token_ids, capacity);
  CheckVector("experts_ids", args.experts_ids, capacity / args.block_size);
  RequireLike("num_tokens_post_pad", args.num_tokens_post_pad,
              Spec({1}, args.topk_ids));
}

}  // namespace infini::ops::rules
