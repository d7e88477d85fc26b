#include "infini/ops/operators/pack_gptq.h"

#include "native/shared/ops/quantization/pack.h"

namespace infini::ops::shared {

void PackGptq(const Context& context, const PackGptqArgs& args) {
  Pack(context, Lower(args), PackedWeight(args));
}

}  // namespace infini::ops::shared
