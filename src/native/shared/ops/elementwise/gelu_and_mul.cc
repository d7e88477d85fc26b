#include "infini/ops/operators/gelu_and_mul.h"

#include "ops/elementwise/gate_sides.h"
#include "steps.h"

namespace infini::ops::shared {

void GeluAndMul(const Context& context, const GeluAndMulArgs& args) {
  const GateSides sides = GateSides::Of(args.input);
  Run(context, GegluArgs{sides.up, sides.gate, args.approximate, args.out});
}

}  // namespace infini::ops::shared
