#ifndef INFINI_OPS_NATIVE_CUDA_OPS_QUANTIZATION_QUANTIZED_LINEAR_H_
#define INFINI_OPS_NATIVE_CUDA_OPS_QUANTIZATION_QUANTIZED_LINEAR_H_

#include "infini/ops/operators/quantized_linear.h"
#include "native/shared/ops/quantization/packed_product.h"

namespace infini::ops::cuda {

// Fills the contiguous `plain` with the weight's rows from `first_row` on,
// which starts a tile.
void Dequantize(const Context& context, const PackedWeight& weight,
                int64_t first_row, const Tensor& plain);

// A `PackedProduct` for the rows from such a `first_row` on.
void MultiplyDequantized(const Context& context, const PackedWeight& weight,
                         const LinearArgs& args, int64_t first_row,
                         decltype(&Dequantize) dequantize);

// A kernel for each step.
void QuantizedLinear(const Context& context, const QuantizedLinearArgs& args);

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_QUANTIZATION_QUANTIZED_LINEAR_H_
