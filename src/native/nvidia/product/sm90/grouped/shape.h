// The grouped skeleton's sizes, for the host too.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_GROUPED_SHAPE_H_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_GROUPED_SHAPE_H_

#include "native/nvidia/product/sm90/tiling.h"
#include "native/nvidia/tensor_map.h"

namespace infini::ops::nvidia::sm90 {

// The routes that a tile may hold.
inline constexpr int kFewRoutes = 16;  // Only with a packed weight.
inline constexpr int kSomeRoutes = 64;
inline constexpr int kManyRoutes = 160;

struct GroupedShape {
  constexpr bool is_large() const { return routes == kManyRoutes; }
  constexpr int blocks_at_once() const { return is_large() ? 1 : 2; }
  constexpr int gather_warps() const { return is_large() ? 3 : 1; }

  constexpr int rows() const { return is_large() ? 2 * kMostRows : kMostRows; }

  // Of the sorted tokens, which TMA loads.
  constexpr int box_routes() const {
    return is_large() ? 2 * kFewRoutes : kFewRoutes;
  }

  // Results leave through a strip, whose rows are padded to spread over the
  // banks.
  constexpr int strip_routes() const { return Min(routes, 32); }
  constexpr int strip_row_bytes() const { return 2 * rows() + 16; }

  constexpr int header_bytes() const {
    constexpr int kRingAndQueueBytes = 384;
    return RoundUp(strip_routes() * strip_row_bytes() + kRingAndQueueBytes,
                   1024);
  }

  int routes;
};

struct GroupedPlan {
  Tiling tiling;
  int splits = 1;  // Of K. Each has results of its own.
  int blocks;      // At most.
  int shared_bytes;
};

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_GROUPED_SHAPE_H_
