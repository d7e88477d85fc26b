#include "core/context.h"
#include "native/cpu/ops/matmul/multiply.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

void Gemm(const Context& /*context*/, const GemmArgs& args) {
  Multiply(Lower(args));
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
