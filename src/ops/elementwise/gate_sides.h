#ifndef INFINI_OPS_OPS_ELEMENTWISE_GATE_SIDES_H_
#define INFINI_OPS_OPS_ELEMENTWISE_GATE_SIDES_H_

#include "core/views.h"

namespace infini::ops {

// The two factors that each row [2H] of a gated product holds.
struct GateSides {
  static GateSides Of(const Tensor& input, bool interleaved = false) {
    if (interleaved) {
      const Tensor pairs = SplitLastDim(input, 2);
      return {Select(pairs, -1, 0), Select(pairs, -1, 1)};
    }
    const int64_t width = Extent(input, -1) / 2;
    return {Narrow(input, -1, 0, width), Narrow(input, -1, width, width)};
  }

  Tensor gate;
  Tensor up;
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_ELEMENTWISE_GATE_SIDES_H_
