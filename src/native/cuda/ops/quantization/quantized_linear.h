#ifndef INFINI_OPS_NATIVE_CUDA_OPS_QUANTIZATION_QUANTIZED_LINEAR_H_
#define INFINI_OPS_NATIVE_CUDA_OPS_QUANTIZATION_QUANTIZED_LINEAR_H_

#include "infini/ops/operators/quantized_linear.h"
#include "native/shared/ops/quantization/packed_product.h"

namespace infini::ops::cuda {

// A `PackedProduct` for the weight's rows from `first_row` on, which starts a
// tile.
void MultiplyDequantized(const Context& context, const PackedWeight& weight,
                         const LinearArgs& args, int64_t first_row);

// A kernel for each step.
void QuantizedLinear(const Context& context, const QuantizedLinearArgs& args);

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_QUANTIZATION_QUANTIZED_LINEAR_H_
