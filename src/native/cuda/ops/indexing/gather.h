#ifndef INFINI_OPS_NATIVE_CUDA_OPS_INDEXING_GATHER_H_
#define INFINI_OPS_NATIVE_CUDA_OPS_INDEXING_GATHER_H_

#include "core/context.h"
#include "ops/indexing/gather.h"

namespace infini::ops::cuda {

// What an index out of range would fill is left as it is.
void RunGather(const Context& context, const SliceGather& gather);

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_INDEXING_GATHER_H_
