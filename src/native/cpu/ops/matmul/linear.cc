#include "core/context.h"
#include "native/cpu/ops/matmul/multiply.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

void Linear(const Context& /*context*/, const LinearArgs& args) {
  Multiply(Lower(args));
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
