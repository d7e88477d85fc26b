#include <limits>

#include "infini/ops/operators/reshape_and_cache_flash.h"
#include "ops/checks.h"
#include "torch/ops/indexing.h"

namespace infini::ops::aten {

void ReshapeAndCacheFlash(const Context& context,
                          const ReshapeAndCacheFlashArgs& args) {
  const int64_t block_size = Extent(args.key_cache, 1);
  if (IsOnCpu(context)) {
    rules::RequireIndicesWithin("slot_mapping", args.slot_mapping,
                                std::numeric_limits<int64_t>::min(),
                                Extent(args.key_cache, 0) * block_size);
  }
  const at::Tensor slots = ToTorch(args.slot_mapping);
  const at::Tensor blocks = slots.div(block_size, "floor");
  const at::Tensor tokens = slots.remainder(block_size);
  const at::Tensor values = ToTorch(args.value);
  const at::Tensor value_cache = ToTorch(args.value_cache);
  StoreWhere(slots.ge(0), blocks, tokens, ToTorch(args.key),
             ToTorch(args.key_cache));
  StoreWhere(slots.ge(0), blocks, tokens, values, value_cache);
}

}  // namespace infini::ops::aten
