// How the streaming kernel cuts a product, for the host too.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_STREAM_PLAN_H_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_STREAM_PLAN_H_

#include "native/nvidia/product/thin/shape.h"

namespace infini::ops::nvidia::thin {

inline constexpr int kStreamRows = 32;
inline constexpr int kStreamTokens = 2 * kGroupSize;
// Of a warp's normed tokens, which stay in shared memory.
inline constexpr int kMostNormedBytes = 4096;

constexpr int SliceDepthOf(int bits) { return 512 / bits; }

struct StreamPlan {
  int splits;  // Of K, among a block's warps.
  bool is_on_hopper;
};

}  // namespace infini::ops::nvidia::thin

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_STREAM_PLAN_H_
