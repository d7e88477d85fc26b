#ifndef INFINI_OPS_NATIVE_SHARED_OPS_ACTIVATION_QUANTIZATION_QUANTIZE_H_
#define INFINI_OPS_NATIVE_SHARED_OPS_ACTIVATION_QUANTIZATION_QUANTIZE_H_

#include "infini/ops/operators/quantize.h"
#include "native/shared/temporaries.h"
#include "steps.h"

namespace infini::ops {
struct RmsNormQuantizeArgs;
struct SiluAndMulQuantizeArgs;
}  // namespace infini::ops

namespace infini::ops::shared {

void Quantize(const Context& context, const QuantizeArgs& args);
void RmsNormQuantize(const Context& context, const RmsNormQuantizeArgs& args);
void SiluAndMulQuantize(const Context& context,
                        const SiluAndMulQuantizeArgs& args);

// A fused form in two steps. The first is `write(context, floats)`.
template <typename Args, typename Write>
void QuantizeAfter(const Context& context, const Args& args,
                   const Write& write) {
  Temporaries temporaries(context);
  const Tensor floats = temporaries.Take(args.out.shape(), args.input.dtype());
  if (floats.numel() > 0) write(temporaries.context(), floats);
  Run(temporaries.context(),
      QuantizeArgs{floats, args.scale, args.dtype, args.group_size,
                   args.per_tensor, args.ue8m0, args.out, args.scales});
}

}  // namespace infini::ops::shared

#endif  // INFINI_OPS_NATIVE_SHARED_OPS_ACTIVATION_QUANTIZATION_QUANTIZE_H_
