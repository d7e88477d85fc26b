#include "infini/ops/operators/silu_and_mul.h"
#include "core/views.h"
#include "native/cpu/ops/elementwise/activate.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

void SiluAndMul(const Context& /*context*/, const SiluAndMulArgs& args) {
  const int64_t width = Extent(args.out, -1);
  Activate(activation::Gate(), args.out, ops::Narrow(args.input, -1, 0, width),
           ops::Narrow(args.input, -1, width, width));
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
