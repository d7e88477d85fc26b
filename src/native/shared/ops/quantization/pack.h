#ifndef INFINI_OPS_NATIVE_SHARED_OPS_QUANTIZATION_PACK_H_
#define INFINI_OPS_NATIVE_SHARED_OPS_QUANTIZATION_PACK_H_

#include "core/context.h"
#include "ops/quantization/packed_weight.h"
#include "ops/quantization/stored_weight.h"

namespace infini::ops::shared {

// Checks the scales and the group indices before it writes.
void Pack(const Context& context, const StoredWeight& stored,
          const PackedWeight& packed);

}  // namespace infini::ops::shared

#endif  // INFINI_OPS_NATIVE_SHARED_OPS_QUANTIZATION_PACK_H_
