#ifndef INFINI_OPS_NATIVE_SHARED_OPS_MOE_WNA16_ALIGNED_BLOCKS_H_
#define INFINI_OPS_NATIVE_SHARED_OPS_MOE_WNA16_ALIGNED_BLOCKS_H_

#include "core/views.h"
#include "ops/moe/aligned_routes.h"

namespace infini::ops::shared {

// `AlignedRoutes`, as kernels read them. A block ends early at the first entry
// that is not a route.
class AlignedBlocks {
 public:
  AlignedBlocks(const AlignedRoutes& routes, int64_t route_count,
                int64_t experts)
      : sorted_(routes.sorted.data<int32_t>()),
        expert_of_(routes.experts.data<int32_t>()),
        length_(routes.length.data<int32_t>()),
        capacity_(Numel(routes.sorted)),
        block_size_(routes.block_size),
        count_(Min(CeilDiv(capacity_, block_size_), Numel(routes.experts))),
        route_count_(route_count),
        experts_(experts) {}

  INFINI_OPS_HOST_DEVICE int64_t count() const { return count_; }
  INFINI_OPS_HOST_DEVICE int64_t block_size() const { return block_size_; }

  // -1 for a block that is skipped.
  INFINI_OPS_HOST_DEVICE int ExpertOf(int64_t block) const {
    if (block >= count_ || block * block_size_ >= *length_) return -1;
    return InRange(expert_of_[block], experts_) ? expert_of_[block] : -1;
  }

  INFINI_OPS_HOST_DEVICE const int32_t* EntriesOf(int64_t block) const {
    return sorted_ + block * block_size_;
  }

  // Of a block's entries `first`, `first + step` and so on, the first that is
  // not a route.
  INFINI_OPS_HOST_DEVICE int EndOf(int64_t block, int first = 0,
                                   int step = 1) const {
    const int64_t size = Min(block_size_, capacity_ - block * block_size_);
    int end = first;
    while (end < size && InRange(EntriesOf(block)[end], route_count_))
      end += step;
    return end;
  }

 private:
  const int32_t* sorted_;
  const int32_t* expert_of_;
  const int32_t* length_;
  int64_t capacity_;
  int64_t block_size_;
  int64_t count_;
  int64_t route_count_;
  int64_t experts_;
};

}  // namespace infini::ops::shared

#endif  // INFINI_OPS_NATIVE_SHARED_OPS_MOE_WNA16_ALIGNED_BLOCKS_H_
