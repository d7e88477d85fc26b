// Which kernel serves a product of floats.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_MATMUL_CHOICE_H_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_MATMUL_CHOICE_H_

#include <cstdint>

#include "native/nvidia/gpu.h"
#include "native/nvidia/ops/matmul/thin.h"

namespace infini::ops::nvidia {

enum class ProductKernel : uint8_t {
  kCublasLt,
  kThin,       // A block takes two groups of the weight's rows.
  kThinLean,   // The same in fewer registers, for over 8 tokens and no norm.
  kThinLight,  // One group, for at most 8 tokens.
  kThinDeep,   // One group, with many loads in flight.
};

ProductKernel ChooseProductKernel(Gpu gpu, const Tensor& input,
                                  const Tensor& weight, const Tensor& out,
                                  const Fusions& fusions);

const char* NameOf(ProductKernel kernel);

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_MATMUL_CHOICE_H_
