#ifndef INFINI_OPS_NATIVE_SHARED_OPS_CONVOLUTION_CONVOLUTION_H_
#define INFINI_OPS_NATIVE_SHARED_OPS_CONVOLUTION_CONVOLUTION_H_

#include "core/context.h"
#include "infini/ops/operators/convolution.h"

namespace infini::ops::shared {

void Convolution(const Context& context, const ConvolutionArgs& args);

}  // namespace infini::ops::shared

#endif  // INFINI_OPS_NATIVE_SHARED_OPS_CONVOLUTION_CONVOLUTION_H_
