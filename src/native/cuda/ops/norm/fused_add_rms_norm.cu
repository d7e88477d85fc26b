#include "infini/ops/operators/fused_add_rms_norm.h"
#include "native/cuda/ops/norm/rms.cuh"

namespace infini::ops::cuda {

void FusedAddRmsNorm(const Context& context, const FusedAddRmsNormArgs& args) {
  VisitType(FloatTypes{}, args.input.dtype(), [&](auto type) {
    NormalizeRows<true, decltype(type), decltype(type)>(
        context, args.input, args.residual,
        args.weight ? &*args.weight : nullptr, args.weight_offset, args.epsilon,
        args.input);
  });
}

}  // namespace infini::ops::cuda
