#include <ATen/ops/linear.h>
#include <ATen/ops/silu.h>

#include "infini/ops/operators/fused_linear.h"
#include "torch/ops/rms.h"

namespace infini::ops::aten {

namespace {

// A BLAS may add float32 terms in one long chain, whose error grows with it.
constexpr int64_t kChain = 128;

at::Tensor Product(const at::Tensor& x, const at::Tensor& weight) {
  if (x.scalar_type() != at::kFloat) return Widened(at::linear(x, weight));
  const std::vector<at::Tensor> inputs = x.split(kChain, -1);
  const std::vector<at::Tensor> weights = weight.split(kChain, -1);
  at::Tensor y = at::linear(inputs[0], weights[0]);
  for (size_t i = 1; i < inputs.size(); ++i)
    y.add_(at::linear(inputs[i], weights[i]));
  return y;
}

}  // namespace

void FusedLinear(const Context& /*context*/, const FusedLinearArgs& args) {
  const at::Tensor out = ToTorch(args.out);
  at::Tensor x = ToTorch(args.input);
  if (args.norm_weight)
    x = Normalized(x, ToTorch(args.norm_weight), args.norm_offset, args.eps)
            .to(x.scalar_type());
  at::Tensor y = Product(x, ToTorch(args.weight));
  if (args.bias) y.add_(ToTorch(*args.bias));
  if (args.gated) {
    const std::vector<at::Tensor> halves = y.chunk(2, -1);
    y = at::silu(halves[0]).mul_(halves[1]);
  }
  out.copy_(args.residual ? y.add_(ToTorch(*args.residual)) : y);
}

}  // namespace infini::ops::aten
