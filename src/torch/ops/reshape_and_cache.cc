#include "torch/ops/cache.h"

namespace infini::ops::aten {

void ReshapeAndCache(const Context& context, const ReshapeAndCacheArgs& args) {
  StoreTokens(context, Lower(args));
}

}  // namespace infini::ops::aten
