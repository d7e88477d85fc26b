#include "infini/ops/operators/silu_and_mul_quantize.h"

#include "native/shared/ops/activation_quantization/quantize.h"
#include "steps.h"

namespace infini::ops::shared {

void SiluAndMulQuantize(const Context& context,
                        const SiluAndMulQuantizeArgs& args) {
  QuantizeAfter(context, args, [&](const Context& steps, const Tensor& gated) {
    Run(steps, SiluAndMulArgs{args.input, gated});
  });
}

}  // namespace infini::ops::shared
