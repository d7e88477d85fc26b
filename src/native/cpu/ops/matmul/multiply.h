#ifndef INFINI_OPS_NATIVE_CPU_OPS_MATMUL_MULTIPLY_H_
#define INFINI_OPS_NATIVE_CPU_OPS_MATMUL_MULTIPLY_H_

#include "ops/matmul/product.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

void Multiply(const MatrixProduct& product);

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_MATMUL_MULTIPLY_H_
