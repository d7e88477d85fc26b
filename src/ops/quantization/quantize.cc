#include "outputs/quantize.h"

#include "ops/quantization/quantizer_rules.h"

namespace infini::ops::rules {

void CheckSizes(const QuantizeArgs& args) { CheckQuantizerSizes(args); }

void Check(const QuantizeArgs& args) { CheckQuantizer(args); }

}  // namespace infini::ops::rules
