// How the Hopper kernel for many tokens cuts an 8-bit product.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_TILES_PLAN_H_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_TILES_PLAN_H_

namespace infini::ops::nvidia::tiles {

// Tokens by outputs: 64 x 128, 128 x 128, 128 x 256, or unless the scales go by
// block 128 x 192.
struct Plan {
  int tokens;
  int outputs;
  // A pair of blocks takes tiles above one another, and otherwise side by side.
  bool shares_weights;
};

}  // namespace infini::ops::nvidia::tiles

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_TILES_PLAN_H_
