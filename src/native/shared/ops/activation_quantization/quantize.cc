#include "infini/ops/operators/quantize.h"

#include "native/shared/ops/activation_quantization/quantize_groups.h"

namespace infini::ops::shared {

void Quantize(const Context& context, const QuantizeArgs& args) {
  QuantizeGroups(context, Quantizer(args), args.input);
}

}  // namespace infini::ops::shared
