// How the Hopper skeleton cuts a product, for the host too.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_TILING_H_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_TILING_H_

#include "native/nvidia/product/factors.h"

namespace infini::ops::nvidia::sm90 {

inline constexpr int kMostRows = 128;
inline constexpr int kMostStages = 14;

inline constexpr int kMostSplitTokens = 128;
inline constexpr int kMostSplits = 8;  // The largest portable cluster.
// With more, a fused norm is slower than its own kernel.
inline constexpr int kMostNormedTokens = 64;
// Two such blocks fit an SM, so the next kernel's can start beside this one's.
inline constexpr int kSplitStageBytes = 110 << 10;

struct Tiling {
  int tokens;
  int rows;  // Of the weight: a multiple of 8, or with a gate of 16.
  int stages;
  // Neighbours in a cluster that have the same tokens, and multicast them. It
  // is 1, or without split-K 2.
  int sharers;
};

// When two of a launch's blocks may share an SM. The GPU gives two to an SM
// that frees first, and that one then streams only about 65 GB/s for both.
enum class Sharing : uint8_t {
  kAlways,        // The launch has more than one wave.
  kAfterOneWave,  // Of such blocks, which leaves each SM room for just one.
  kNever,
};

struct SplitPlan {
  Tiling tiling;
  int splits;  // Of K.
  int64_t slices_per_sm;
  Sharing sharing;
};

SplitPlan PlanSplit(int multiprocessors, const Factors& factors);

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_TILING_H_
