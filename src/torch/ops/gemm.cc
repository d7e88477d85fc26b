#include "infini/ops/operators/gemm.h"
#include "ops/matmul/product.h"
#include "torch/bridge/tensors.h"

namespace infini::ops::aten {

void Gemm(const Context& /*context*/, const GemmArgs& args) {
  const MatrixProduct product = Lower(args);
  const at::Tensor y = ToTorch(product.y);
  const auto batches = [&](const at::Tensor& matrices) {
    // ATen may round the product before it adds `c`.
    const at::Tensor wide = product.c ? Widened(matrices) : matrices;
    return wide.dim() == 2 ? wide.unsqueeze(0) : wide.flatten(0, -3);
  };
  const at::Tensor c = batches(product.c ? ToTorch(*product.c) : y);
  const at::Tensor a = batches(ToTorch(product.a));
  const at::Tensor b = batches(ToTorch(product.b));
  const float beta = product.c ? product.beta : 0;  // With 0, `c` is not read.
  if (product.alpha == 0) {  // oneDNN's product would write nothing.
    y.copy_(
        (beta == 0 ? c.new_zeros(c.sizes()) : c.mul(beta)).reshape(y.sizes()));
    return;
  }
  y.copy_(c.baddbmm(a, b, beta, product.alpha).view(y.sizes()));
}

}  // namespace infini::ops::aten
