#include "infini/ops/operators/rms_norm.h"
#include "torch/ops/rms.h"

namespace infini::ops::aten {

void RmsNorm(const Context& /*context*/, const RmsNormArgs& args) {
  ToTorch(args.out).copy_(Normalized(ToTorch(args.input), ToTorch(args.weight),
                                     args.weight_offset, args.eps));
}

}  // namespace infini::ops::aten
