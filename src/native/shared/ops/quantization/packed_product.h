#ifndef INFINI_OPS_NATIVE_SHARED_OPS_QUANTIZATION_PACKED_PRODUCT_H_
#define INFINI_OPS_NATIVE_SHARED_OPS_QUANTIZATION_PACKED_PRODUCT_H_

#include "core/context.h"
#include "infini/ops/operators/linear.h"
#include "ops/quantization/packed_weight.h"

namespace infini::ops::shared {

// A product whose input lies as the codes do. `args.weight` has a shape alone.
using PackedProduct = void (*)(const Context& context,
                               const PackedWeight& weight,
                               const LinearArgs& args);

}  // namespace infini::ops::shared

#endif  // INFINI_OPS_NATIVE_SHARED_OPS_QUANTIZATION_PACKED_PRODUCT_H_
