#include "infini/ops/operators/silu_and_mul_quantize.h"
#include "native/nvidia/ops/activation_quantization/kernel.cuh"
#include "native/shared/ops/activation_quantization/quantize.h"

namespace infini::ops::nvidia {

void SiluAndMulQuantize(const Context& context,
                        const SiluAndMulQuantizeArgs& args) {
  if (!quantization::Fits(args) || (args.per_tensor && !args.scale))
    return shared::SiluAndMulQuantize(context, args);
  VisitType(HalfTypes{}, args.input.dtype(), [&](auto type) {
    using T = decltype(type);
    const int64_t width = Extent(args.out, -1);
    quantization::Launch(
        context, args,
        quantization::Gated<T>{Narrow(args.input, -1, 0, width),
                               Narrow(args.input, -1, width, width)});
  });
}

}  // namespace infini::ops::nvidia
