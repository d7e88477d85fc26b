#ifndef INFINI_OPS_NATIVE_CPU_OPS_MATMUL_MULTIPLY_H_
#define INFINI_OPS_NATIVE_CPU_OPS_MATMUL_MULTIPLY_H_

#include "ops/matmul/product.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

// Products of at least so many columns choose their kernel alike.
inline constexpr int64_t kWideColumns = 192;

void Multiply(const MatrixProduct& product);

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_MATMUL_MULTIPLY_H_
