// How the Hopper skeleton cuts a product, for the host too.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_TILING_H_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_TILING_H_

#include "native/nvidia/product/factors.h"
#include "native/nvidia/product/occupancy.h"

namespace infini::ops::nvidia::sm90 {

inline constexpr int kMostRows = 128;
inline constexpr int kMostStages = 14;
inline constexpr int kPair = 2;  // Of blocks that multicast a factor.

inline constexpr int kMostSplitTokens = 128;
inline constexpr int kMostSplits = 8;  // The largest portable cluster.
// With more, a fused norm is slower than its own kernel.
inline constexpr int kMostNormedTokens = 64;
inline constexpr int kSplitHeaderBytes = 2 << 10;

// If two blocks fit an SM, the next kernel's can start beside this one's.
constexpr int SplitStageBytes(int blocks_at_once) {
  return (blocks_at_once == 2 ? kUnderHalf : kAllSharedBytes) -
         kSplitHeaderBytes;
}

struct Tiling {
  int tokens;
  int rows;  // Of the weight: a multiple of 8, or with a gate of 16.
  int stages;
  // Neighbours in a cluster that have the same tokens, and multicast them. It
  // is 1, or without split-K 2.
  int sharers;
};

// Where a slice of a tile's rows starts in the weight.
struct SliceCorner {
  int depth;
  int output;
  int expert = 0;
};

struct SplitPlan {
  Tiling tiling;
  int splits;  // Of K.
  int64_t slices_per_sm;
  int64_t weight_bytes;
};

// With more, scales by block leave too few registers.
inline constexpr int kMostTokensByBlock = 96;
// A stage's scales by block, of its rows and its tokens.
inline constexpr int kStageScaleBytes = 1024;

// e4m3 has two sets of sums, which need a whole SM's registers.
constexpr int Float8BlocksAtOnce(int tokens) { return tokens <= 64 ? 2 : 1; }

SplitPlan PlanSplit(int multiprocessors, const Factors& factors);

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_TILING_H_
