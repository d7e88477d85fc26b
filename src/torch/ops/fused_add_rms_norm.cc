#include "infini/ops/operators/fused_add_rms_norm.h"
#include "torch/ops/rms.h"

namespace infini::ops::aten {

void FusedAddRmsNorm(const Context& /*context*/,
                     const FusedAddRmsNormArgs& args) {
  const at::Tensor input = ToTorch(args.input);
  const std::optional<at::Tensor> weight = ToTorch(args.weight);
  input.copy_(Normalized(ToTorch(args.residual).add_(input), weight,
                         args.weight_offset, args.epsilon));
}

}  // namespace infini::ops::aten
