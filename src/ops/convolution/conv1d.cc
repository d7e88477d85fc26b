#include "infini/ops/operators/conv1d.h"

#include "ops/convolution/fixed_rank.h"

namespace infini::ops::rules {

void Adapt(const Conv1dArgs& args, Next<ConvolutionArgs> next) {
  AdaptFixedRank(1, args, next);
}

void Adapt(const Conv1dArgs2& args, Next<ConvolutionArgs> next) {
  AdaptFixedRank(1, args, next);
}

}  // namespace infini::ops::rules
