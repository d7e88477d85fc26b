#include "infini/ops/operators/reshape_and_cache_flash.h"
#include "torch/ops/cache.h"

namespace infini::ops::aten {

void ReshapeAndCacheFlash(const Context& context,
                          const ReshapeAndCacheFlashArgs& args) {
  CheckSlots(context, args);
  StoreAtSlots(args);
}

}  // namespace infini::ops::aten
