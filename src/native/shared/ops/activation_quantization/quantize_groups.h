#ifndef INFINI_OPS_NATIVE_SHARED_OPS_ACTIVATION_QUANTIZATION_QUANTIZE_GROUPS_H_
#define INFINI_OPS_NATIVE_SHARED_OPS_ACTIVATION_QUANTIZATION_QUANTIZE_GROUPS_H_

#include "core/context.h"
#include "native/shared/temporaries.h"
#include "ops/quantization/quantizer.h"

namespace infini::ops::shared {

void QuantizeGroups(const Context& context, const Quantizer& quantizer,
                    const Tensor& input);

// A fused form in two steps. The first is `write(context, floats)`.
template <typename Args, typename Write>
void QuantizeAfter(const Context& context, const Args& args,
                   const Write& write) {
  Temporaries temporaries(context);
  const Tensor floats = temporaries.Take(args.out.shape(), args.input.dtype());
  if (floats.numel() > 0) write(temporaries.context(), floats);
  QuantizeGroups(temporaries.context(), Quantizer(args), floats);
}

}  // namespace infini::ops::shared

#endif  // INFINI_OPS_NATIVE_SHARED_OPS_ACTIVATION_QUANTIZATION_QUANTIZE_GROUPS_H_
