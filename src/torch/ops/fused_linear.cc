#include <ATen/ops/linear.h>
#include <ATen/ops/silu.h>

#include "infini/ops/operators/fused_linear.h"
#include "torch/ops/rms.h"

namespace infini::ops::aten {

void FusedLinear(const Context& /*context*/, const FusedLinearArgs& args) {
  const at::Tensor out = ToTorch(args.out);
  at::Tensor x = ToTorch(args.input);
  if (args.norm_weight)
    x = Normalized(x, ToTorch(args.norm_weight), args.eps).to(x.scalar_type());
  at::Tensor y = Widened(at::linear(x, ToTorch(args.weight)));
  if (args.bias) y.add_(ToTorch(*args.bias));
  if (args.gated) {
    const std::vector<at::Tensor> halves = y.chunk(2, -1);
    y = at::silu(halves[0]).mul_(halves[1]);
  }
  out.copy_(args.residual ? y.add_(ToTorch(*args.residual)) : y);
}

}  // namespace infini::ops::aten
