#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_MOE_TILES_GROUPED_PRODUCT_H_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_MOE_TILES_GROUPED_PRODUCT_H_

#include "core/context.h"
#include "ops/moe/experts.h"

namespace infini::ops::nvidia {

// `cuda::MultiplyGroups` on the tensor cores, with packed weights rounded to
// the input's dtype. It passes on what they cannot take: float32, and codes
// that do not start on a word.
void MultiplyGroupsInTiles(const Context& context,
                           const GroupedProduct& product);

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_MOE_TILES_GROUPED_PRODUCT_H_
