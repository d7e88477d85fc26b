#include "native/shared/ops/attention/store_tokens.h"

namespace infini::ops::cuda {

void ConcatAndCacheMla(const Context& context,
                       const ConcatAndCacheMlaArgs& args) {
  shared::StoreTokens(context, Lower(args));
}

}  // namespace infini::ops::cuda
