#include "infini/ops/operators/pack_awq.h"

#include "native/shared/ops/quantization/pack.h"

namespace infini::ops::shared {

void PackAwq(const Context& context, const PackAwqArgs& args) {
  Pack(context, Lower(args), PackedWeight(args));
}

}  // namespace infini::ops::shared
