#ifndef INFINI_OPS_OPS_CONVOLUTION_WINDOW_H_
#define INFINI_OPS_OPS_CONVOLUTION_WINDOW_H_

#include <cstdint>

namespace infini::ops {

struct ConvolutionArgs;

inline constexpr int kMostSpatialDims = 3;

// How a convolution's kernel moves along one dimension.
struct Window {
  int64_t input = 1;
  int64_t kernel = 1;
  int64_t output = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t padding = 0;  // Before the input.
};

// Along spatial dimension `dim`. Raises if the arguments make none.
Window WindowOf(const ConvolutionArgs& args, int64_t dim);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_CONVOLUTION_WINDOW_H_
