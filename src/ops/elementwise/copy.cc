#include "infini/ops/operators/copy.h"

#include "ops/checks.h"

namespace infini::ops::rules {

void Check(const CopyArgs& args) {
  RequireDtype("out", args.out, args.src.dtype());
  RequireBroadcastsTo("src", args.src, args.out.shape());
}

}  // namespace infini::ops::rules
