#ifndef INFINI_OPS_NATIVE_SHARED_OPS_QUANTIZATION_PACK_H_
#define INFINI_OPS_NATIVE_SHARED_OPS_QUANTIZATION_PACK_H_

#include "core/context.h"
#include "ops/quantization/packed_weight.h"
#include "ops/quantization/stored_weight.h"

namespace infini::ops::shared {

// What a scale's magnitude must stay below. Hopper's decoder of int4 multiplies
// those in bfloat16 by 2^85.
struct ScaleLimit {
  explicit ScaleLimit(DataType dtype) {
    if (dtype != DataType::kBFloat16) return;
    value = 0x1p43F;
    text = "finite, and below 2^43 in bfloat16";
  }

  float value = kInfinity;
  const char* text = "finite";
};

// Checks the scales and the group indices before it writes.
void Pack(const Context& context, const StoredWeight& stored,
          const PackedWeight& packed);

}  // namespace infini::ops::shared

#endif  // INFINI_OPS_NATIVE_SHARED_OPS_QUANTIZATION_PACK_H_
