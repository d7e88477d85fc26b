#include "infini/ops/operators/topksoftmax_infinilm.h"

#include "core/adapter.h"
#include "infini/ops/operators/topk_softmax.h"
#include "ops/checks.h"

namespace infini::ops::rules {

void Adapt(const TopksoftmaxInfinilmArgs& args, Next<TopkSoftmaxArgs> next) {
  RequireRank("values", args.values, 2);
  Require(Extent(args.values, 1) == args.topk, "`values` must have `topk`, ",
          args.topk, ", columns, got shape ", args.values.shape());
  next({args.input, std::nullopt, std::nullopt, args.norm, args.values,
        args.indices, std::nullopt});
}

}  // namespace infini::ops::rules
