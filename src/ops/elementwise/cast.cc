#include "infini/ops/operators/cast.h"

#include "ops/checks.h"

namespace infini::ops::rules {

void Check(const CastArgs& args) {
  RequireShape("out", args.out, args.input.shape());
}

}  // namespace infini::ops::rules
