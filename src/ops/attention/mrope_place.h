#ifndef INFINI_OPS_OPS_ATTENTION_MROPE_PLACE_H_
#define INFINI_OPS_OPS_ATTENTION_MROPE_PLACE_H_

#include "core/host_device.h"
#include "infini/ops/operators/mrope.h"

namespace infini::ops {

// How many pairs each axis has, and in which order.
struct MropeSections {
  static MropeSections Of(const MropeArgs& args) {
    return {args.st, args.sh, args.sw, args.interleaved};
  }

  int time;
  int height;
  int width;
  bool are_interleaved;
};

// A token's three positions.
struct MropePlace {
  // The one that turns a pair.
  INFINI_OPS_HOST_DEVICE int64_t operator()(int pair) const {
    if (sections.are_interleaved) {
      if (pair % 3 == 1 && pair / 3 < sections.height) return height;
      return pair % 3 == 2 && pair / 3 < sections.width ? width : time;
    }
    if (pair < sections.time) return time;
    return pair < sections.time + sections.height ? height : width;
  }

  MropeSections sections;
  int64_t time;
  int64_t height;
  int64_t width;
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_ATTENTION_MROPE_PLACE_H_
