#include "infini/ops/operators/copy.h"
#include "torch/bridge/tensors.h"

namespace infini::ops::aten {

void Copy(const Context& /*context*/, const CopyArgs& args) {
  ToTorch(args.out).copy_(ToTorch(args.src));
}

}  // namespace infini::ops::aten
