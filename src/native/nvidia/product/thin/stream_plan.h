// How the streaming kernel cuts a product, for the host too.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_STREAM_PLAN_H_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_STREAM_PLAN_H_

#include "native/nvidia/product/thin/shape.h"

namespace infini::ops::nvidia::thin {

inline constexpr int kWarpRows = 32;

constexpr int SliceDepthOf(int bits) { return 512 / bits; }

struct StreamPlan {
  int teams;   // In a block. A team's warps have the same rows.
  int splits;  // Of K, among them.
  int lead;
  int shared_bytes;
  int slots;
  int early;
  int most_bytes = 112 << 10;
};

}  // namespace infini::ops::nvidia::thin

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_STREAM_PLAN_H_
