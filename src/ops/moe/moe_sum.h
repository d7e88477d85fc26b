#ifndef INFINI_OPS_OPS_MOE_MOE_SUM_H_
#define INFINI_OPS_OPS_MOE_MOE_SUM_H_

#include "core/element_types.h"
#include "core/views.h"
#include "infini/ops/operators/moe_sum.h"

namespace infini::ops {

// Which entries `moe_sum` takes.
class TakenEntries {
 public:
  explicit TakenEntries(const MoeSumArgs& args)
      : ids_(args.topk_ids),
        map_(args.expert_map),
        map_size_(args.expert_map ? Numel(*args.expert_map) : -1) {
    if (!args.topk_ids) return;
    strides_[0] = args.topk_ids->stride(0);
    strides_[1] = args.topk_ids->stride(1);
  }

  INFINI_OPS_HOST_DEVICE bool Has(int64_t token, int64_t entry) const {
    if (!ids_) return true;
    const int64_t id = ids_.AtOffset(token * strides_[0] + entry * strides_[1]);
    return map_size_ < 0 ? id >= 0 : InRange(id, map_size_) && map_[id] >= 0;
  }

 private:
  IndexVector ids_;
  IndexVector map_;
  int64_t map_size_;  // -1 without a map.
  int64_t strides_[2] = {};
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_MOE_MOE_SUM_H_
