#include <ATen/ops/silu.h>

#include "infini/ops/operators/silu_and_mul.h"
#include "torch/bridge/tensors.h"

namespace infini::ops::aten {

void SiluAndMul(const Context& /*context*/, const SiluAndMulArgs& args) {
  const std::vector<at::Tensor> halves =
      Widened(ToTorch(args.input)).chunk(2, -1);
  ToTorch(args.out).copy_(at::silu(halves[0]).mul_(halves[1]));
}

}  // namespace infini::ops::aten
