#include "infini/ops/operators/conv3d.h"

#include "ops/convolution/fixed_rank.h"

namespace infini::ops::rules {

void Adapt(const Conv3dArgs& args, Next<ConvolutionArgs> next) {
  AdaptFixedRank(3, args, next);
}

void Adapt(const Conv3dArgs2& args, Next<ConvolutionArgs> next) {
  AdaptFixedRank(3, args, next);
}

}  // namespace infini::ops::rules
