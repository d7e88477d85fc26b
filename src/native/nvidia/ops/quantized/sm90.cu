// int8 products on the Hopper skeleton.

#include "native/nvidia/ops/quantized/epilogue.cuh"
#include "native/nvidia/ops/quantized/kernels.h"
#include "native/nvidia/product/sm90/persistent.cuh"
#include "native/nvidia/product/sm90/plain.cuh"
#include "native/nvidia/product/sm90/split.cuh"

namespace infini::ops::nvidia::sm90 {

void MultiplyScaled(const Context& context, const CutlassScaledMmArgs& args,
                    const ScaledChoice& choice) {
  using Format = Plain<int8_t>;
  const Tensor weight = args.b.T();
  const Factors factors{args.a, weight};
  const ScalingEpilogue epilogue(args);
  if (choice.kernel == ScaledKernel::kHopperSplit)
    return LaunchSplit(context, factors, Format(factors, choice.plan.tiling),
                       choice.plan, epilogue, args.out);
  VisitType(FloatTypes{}, args.out.dtype(), [&](auto type) {
    using Out = decltype(type);
    if (choice.kernel == ScaledKernel::kHopper128) {
      LaunchPersistent<Format, Out, 128>(context, factors, epilogue, args.out);
    } else {
      LaunchPersistent<Format, Out, 256>(context, factors, epilogue, args.out);
    }
  });
}

}  // namespace infini::ops::nvidia::sm90
