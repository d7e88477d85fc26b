#include "infini/ops/operators/rms_norm.h"
#include "native/cuda/ops/norm/rms.cuh"

namespace infini::ops::cuda {

void RmsNorm(const Context& context, const RmsNormArgs& args) {
  VisitType(FloatTypes{}, args.input.dtype(), [&](auto type) {
    VisitType(FloatTypes{}, args.weight.dtype(), [&](auto weight) {
      NormalizeRows<false, decltype(type), decltype(weight)>(
          context, args.input, args.input, &args.weight, args.weight_offset,
          args.eps, args.out);
    });
  });
}

}  // namespace infini::ops::cuda
