// Checks of shapes and dtypes that ATen leaves to the callers of its kernels.

#ifndef INFINI_OPS_TORCH_ATEN_SHAPE_GUARDS_H_
#define INFINI_OPS_TORCH_ATEN_SHAPE_GUARDS_H_

#include "torch/aten/named_stack.h"

namespace infini::ops::aten {

// For any function.
void RequireWholeLists(const NamedStack& call);

void RequireSomeTensors(const NamedStack& call);
void RequireTensorsWithDimensions(const NamedStack& call);
void RequireDistinctDims(const NamedStack& call);
void RequireFloatInput(const NamedStack& call);
void RequireOutLikeInput(const NamedStack& call);
void RequireChannelVectors(const NamedStack& call);
void RequireGradientLikeOutput(const NamedStack& call);
void RequireGradientOfEachLoss(const NamedStack& call);
void RequireConvolvedGradient(const NamedStack& call);
void RequireWeightOfKernelSize(const NamedStack& call);
void RequireCoefficientOfEachInput(const NamedStack& call);
void RequirePivotOfEachRow(const NamedStack& call);

// For the gradient of a function that changes only the last `kRank` dimensions.
template <size_t kRank>
void RequireSamePlanes(const NamedStack& call);

// The same for a pad's, whose kernel takes the rank from `padding`.
template <size_t kRank>
void RequirePaddedPlanes(const NamedStack& call);

}  // namespace infini::ops::aten

#endif  // INFINI_OPS_TORCH_ATEN_SHAPE_GUARDS_H_
