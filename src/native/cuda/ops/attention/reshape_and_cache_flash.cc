#include "native/cuda/ops/attention/write_cache.h"

namespace infini::ops::cuda {

void ReshapeAndCacheFlash(const Context& context,
                          const ReshapeAndCacheFlashArgs& args) {
  WriteCache(context, Lower(args));
}

}  // namespace infini::ops::cuda
