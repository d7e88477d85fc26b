// How the Hopper skeleton cuts a product, for the host too.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_TILING_H_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_TILING_H_

#include "native/cuda/last_kernel.h"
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
inline constexpr int kSplitHeaderBytes = 2 << 10;

constexpr int SplitStageBytes(int blocks_at_once) {
  return blocks_at_once == 2 ? kSplitStageBytes : 225 << 10;
}

struct Tiling {
  int tokens;
  int rows;  // Of the weight: a multiple of 8, or with a gate of 16.
  int stages;
  // Neighbours in a cluster that have the same tokens, and multicast them. It
  // is 1, or without split-K 2.
  int sharers;
};

struct SplitPlan {
  Tiling tiling;
  int splits;  // Of K.
  int blocks;
  int64_t slices_per_sm;
  int64_t weight_bytes;
  bool staggers = true;
  int shared_bytes = 0;  // TUNE
};

SplitPlan PlanSplit(int multiprocessors, const Factors& factors);

// What a block asks for, behind the kernel `last`. This decides whether two
// can share an SM, and changes no result.
size_t SharedBytesFor(int multiprocessors, const SplitPlan& plan,
                      cuda::Footprint last);

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_TILING_H_
