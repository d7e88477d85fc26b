#include "outputs/rms_norm_quantize.h"

#include "ops/quantization/quantizer_rules.h"

namespace infini::ops::rules {

void CheckSizes(const RmsNormQuantizeArgs& args) { CheckQuantizerSizes(args); }

void Check(const RmsNormQuantizeArgs& args) {
  CheckQuantizer(args);
  RequireRowParameter("weight", args.weight, args.input);
  if (args.residual) RequireLike("residual", *args.residual, args.input);
  RequireEps(args.eps);
}

}  // namespace infini::ops::rules
