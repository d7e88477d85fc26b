// The thin skeleton's sizes, for the host too.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_SHAPE_H_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_SHAPE_H_

#include <cstdint>

#include "core/host_device.h"

namespace infini::ops::nvidia::thin {

inline constexpr int kGroupSize = 8;  // Rows of the weight, or tokens.
inline constexpr int kWarps = 8;
inline constexpr int kThreads = 32 * kWarps;
inline constexpr int kChunkBytes = 16;
// Of each row, as its four lanes in every warp load one chunk.
inline constexpr int kStepBytes = 4 * kChunkBytes * kWarps;

// A tile has `kGroups` groups of the weight's rows, and `kTokenGroups` of
// tokens. A thread loads `kSteps` chunks of each of its rows in a round, and
// the input's for `kInputSteps` of them at a time.
template <int kTokenGroupCount, int kGroupCount, int kStepCount,
          int kInputStepCount>
struct Shape {
  static constexpr int kTokenGroups = kTokenGroupCount;
  static constexpr int kGroups = kGroupCount;
  static constexpr int kSteps = kStepCount;
  static constexpr int kInputSteps = kInputStepCount;
  static constexpr int kTokens = kTokenGroups * kGroupSize;
  static constexpr int kRows = kGroups * kGroupSize;

  // As many as their loads leave registers for. A spill would wait for the
  // weights.
  static constexpr int BlocksAtOnce(bool norms) {
    const int registers =
        4 * (kGroups * kSteps + kInputSteps * (kTokenGroups + norms)) +
        kGroups * (2 + 4 * CeilDiv(kTokenGroups, 2)) + 12;
    return Clamp(65536 / kThreads / RoundUp(registers, 8), 2, 4);
  }
};

}  // namespace infini::ops::nvidia::thin

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_THIN_SHAPE_H_
