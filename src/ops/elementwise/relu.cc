#include "infini/ops/operators/relu.h"

#include "ops/checks.h"
#include "ops/elementwise/activations.h"

namespace infini::ops::rules {

void Check(const ReluArgs& args) {
  RequireDtype("input", args.input, ReluTypes{});
  RequireLike("out", args.out, args.input);
}

}  // namespace infini::ops::rules
