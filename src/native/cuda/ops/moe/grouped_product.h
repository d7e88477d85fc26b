#ifndef INFINI_OPS_NATIVE_CUDA_OPS_MOE_GROUPED_PRODUCT_H_
#define INFINI_OPS_NATIVE_CUDA_OPS_MOE_GROUPED_PRODUCT_H_

#include "core/context.h"
#include "ops/moe/experts.h"

namespace infini::ops::cuda {

// For one pass of tokens.
void MultiplyGroups(const Context& context, const GroupedProduct& product);

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_MOE_GROUPED_PRODUCT_H_
