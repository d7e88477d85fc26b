#ifndef INFINI_OPS_OPS_ATTENTION_COVERAGE_H_
#define INFINI_OPS_OPS_ATTENTION_COVERAGE_H_

// The widest vectors that a kernel is compiled for.

namespace infini::ops {

inline constexpr int kMaxHeadSize = 256;

// The narrowest size of head that most kernels have, and that fits.
constexpr int PaddedHeadSize(int size) {
  return size <= 64 ? 64 : size <= 128 ? 128 : kMaxHeadSize;
}

struct HeadCoverage {
  static constexpr int kWidestKey = kMaxHeadSize;
  static constexpr int kWidestValue = kMaxHeadSize;
};

struct LatentCoverage {
  static constexpr int kWidestKey = 576;
  static constexpr int kWidestValue = 512;
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_ATTENTION_COVERAGE_H_
