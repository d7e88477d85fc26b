#include "outputs/silu_and_mul_quantize.h"

#include "ops/quantization/quantizer_rules.h"

namespace infini::ops::rules {

void CheckSizes(const SiluAndMulQuantizeArgs& args) {
  CheckQuantizerSizes(args);
  RequireTwoHalves("input", args.input);
}

void Check(const SiluAndMulQuantizeArgs& args) { CheckQuantizer(args); }

}  // namespace infini::ops::rules
