#include "infini/ops/operators/filter_logits.h"

#include "ops/sampling/checks.h"

namespace infini::ops::rules {

void Check(const FilterLogitsArgs& args) {
  CheckVocabulary("logits", args.logits);
  CheckFilters(args);
  RequireDtype("out", args.out, DataType::kFloat32);
  RequireShape("out", args.out, args.logits.shape());
}

}  // namespace infini::ops::rules
