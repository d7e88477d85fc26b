#include "torch/ops/cache.h"

namespace infini::ops::aten {

void ReshapeAndCacheFlash(const Context& context,
                          const ReshapeAndCacheFlashArgs& args) {
  StoreTokens(context, Lower(args));
}

}  // namespace infini::ops::aten
