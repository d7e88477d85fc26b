#ifndef INFINI_OPS_NATIVE_CUDA_OPS_EXPERTS_FUSED_MOE_H_
#define INFINI_OPS_NATIVE_CUDA_OPS_EXPERTS_FUSED_MOE_H_

#include "core/context.h"
#include "ops/moe/experts.h"

namespace infini::ops::cuda {

using GroupedMultiply = void (*)(const Context&, const GroupedProduct&);

// A whole layer, in as many passes as bound its scratch. `multiply` has the
// contract of `MultiplyGroups`.
void RunLayerInSteps(const Context& context, const ExpertLayer& layer,
                     GroupedMultiply multiply);

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_EXPERTS_FUSED_MOE_H_
