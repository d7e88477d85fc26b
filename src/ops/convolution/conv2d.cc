#include "infini/ops/operators/conv2d.h"

#include "ops/convolution/fixed_rank.h"

namespace infini::ops::rules {

void Adapt(const Conv2dArgs& args, Next<ConvolutionArgs> next) {
  AdaptFixedRank(2, args, next);
}

void Adapt(const Conv2dArgs2& args, Next<ConvolutionArgs> next) {
  AdaptFixedRank(2, args, next);
}

}  // namespace infini::ops::rules
