#include "native/shared/ops/attention/store_tokens.h"

namespace infini::ops::shared {

void ReshapeAndCache(const Context& context, const ReshapeAndCacheArgs& args) {
  StoreTokens(context, Lower(args));
}

}  // namespace infini::ops::shared
