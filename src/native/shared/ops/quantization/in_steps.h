#ifndef INFINI_OPS_NATIVE_SHARED_OPS_QUANTIZATION_IN_STEPS_H_
#define INFINI_OPS_NATIVE_SHARED_OPS_QUANTIZATION_IN_STEPS_H_

#include "infini/ops/operators/quantized_linear.h"
#include "native/shared/ops/quantization/packed_product.h"
#include "native/shared/temporaries.h"

namespace infini::ops::shared {

// A copy with each channel where its codes are, and zeros for their padding.
Tensor Arranged(const Context& context, const Tensor& input,
                const PackedWeight& weight, Temporaries& temporaries);

// `quantized_linear` as separate operators, with `multiply` for its product.
void QuantizedLinearInSteps(const Context& context,
                            const QuantizedLinearArgs& args,
                            PackedProduct multiply);

}  // namespace infini::ops::shared

#endif  // INFINI_OPS_NATIVE_SHARED_OPS_QUANTIZATION_IN_STEPS_H_
