#include "infini/ops/operators/cast.h"
#include "core/context.h"
#include "native/cpu/ops/elementwise/cast_tensor.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

void Cast(const Context& /*context*/, const CastArgs& args) {
  CastTensor(args.input, args.out);
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
