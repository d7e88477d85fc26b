#include "infini/ops/operators/pack_compressed.h"

#include "native/shared/ops/quantization/pack.h"

namespace infini::ops::shared {

void PackCompressed(const Context& context, const PackCompressedArgs& args) {
  Pack(context, Lower(args), PackedWeight(args));
}

}  // namespace infini::ops::shared
