#ifndef INFINI_OPS_OPS_MOE_ALIGNMENT_H_
#define INFINI_OPS_OPS_MOE_ALIGNMENT_H_

#include "infini/ops/operators/moe_align_block_size.h"
#include "ops/moe/routing.h"

namespace infini::ops {

// `moe_align_block_size`, as kernels read it.
struct Alignment {
  explicit Alignment(const MoeAlignBlockSizeArgs& args)
      : ids(args.topk_ids.data<int32_t>()),
        map(args.expert_map ? args.expert_map->data<int32_t>() : nullptr),
        count(static_cast<int>(args.topk_ids.numel())),
        experts(static_cast<int>(args.num_experts)),
        block_size(static_cast<int>(args.block_size)),
        sorted(args.sorted_token_ids.data<int32_t>()),
        capacity(Numel(args.sorted_token_ids)),
        block_experts(args.experts_ids.data<int32_t>()),
        blocks(Numel(args.experts_ids)),
        length(args.num_tokens_post_pad.data<int32_t>()) {}

  // -1 for a position that is dropped.
  INFINI_OPS_HOST_DEVICE int ExpertAt(int position) const {
    int expert = ids[position];
    if (map != nullptr && InRange(expert, experts)) expert = map[expert];
    return InRange(expert, experts) ? expert : -1;
  }

  const int32_t* ids;
  const int32_t* map;
  int count;
  int experts;
  int block_size;
  int32_t* sorted;
  int64_t capacity;
  int32_t* block_experts;
  int64_t blocks;
  int32_t* length;
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_MOE_ALIGNMENT_H_
