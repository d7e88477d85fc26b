#include "infini/ops/operators/cast.h"
#include "torch/bridge/tensors.h"

namespace infini::ops::aten {

void Cast(const Context& /*context*/, const CastArgs& args) {
  ToTorch(args.out).copy_(ToTorch(args.input));
}

}  // namespace infini::ops::aten
