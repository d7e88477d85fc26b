#include "infini/ops/operators/rms_norm_quantize.h"

#include "native/shared/ops/activation_quantization/quantize.h"
#include "steps.h"

namespace infini::ops::shared {

void RmsNormQuantize(const Context& context, const RmsNormQuantizeArgs& args) {
  QuantizeAfter(context, args, [&](const Context& steps, const Tensor& normed) {
    if (args.residual)
      Run(steps, AddArgs{args.input, *args.residual, 1, *args.residual});
    Run(steps, RmsNormArgs{args.residual.value_or(args.input), args.weight,
                           args.eps, 0, normed});
  });
}

}  // namespace infini::ops::shared
