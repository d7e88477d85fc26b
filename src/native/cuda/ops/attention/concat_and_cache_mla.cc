#include "native/cuda/ops/attention/write_cache.h"

namespace infini::ops::cuda {

void ConcatAndCacheMla(const Context& context,
                       const ConcatAndCacheMlaArgs& args) {
  WriteCache(context, Lower(args));
}

}  // namespace infini::ops::cuda
