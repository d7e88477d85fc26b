// How the streaming kernel cuts a product, for the host too.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_STREAM_PLAN_H_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_STREAM_PLAN_H_

#include "native/nvidia/product/thin/shape.h"

namespace infini::ops::nvidia::thin {

inline constexpr int kWarpRows = 32;
inline constexpr int kRingBytes = 14336;  // Of a warp.

constexpr int SliceDepthOf(int bits) { return 512 / bits; }

struct StreamPlan {
  int teams;   // In a block. A team's warps have the same rows.
  int splits;  // Of K, among them.
  int lead;
  int shared_bytes;
  int mode;
  int early;
};

}  // namespace infini::ops::nvidia::thin

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_STREAM_PLAN_H_
