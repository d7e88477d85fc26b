#include "infini/ops/operators/softcap.h"

#include "ops/checks.h"

namespace infini::ops::rules {

void Check(const SoftcapArgs& args) {
  RequireDtype("input", args.input, FloatAndDoubleTypes{});
  Require(args.cap > 0 && args.cap < kInfinity,
          "`cap` must be positive and finite, got ", args.cap);
  RequireLike("out", args.out, args.input);
}

}  // namespace infini::ops::rules
