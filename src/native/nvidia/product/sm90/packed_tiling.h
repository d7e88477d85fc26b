// How the Hopper skeleton cuts a product with a packed weight.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_PACKED_TILING_H_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_PACKED_TILING_H_

#include "native/nvidia/product/packed/tiles.h"
#include "native/nvidia/product/sm90/tiling.h"

namespace infini::ops::nvidia::sm90 {

inline constexpr int kMostPackedTokens = 256;  // Of a tile.

SplitPlan PlanPackedSplit(int multiprocessors, const Factors& factors,
                          const PackedTiles& tiles);

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_PACKED_TILING_H_
