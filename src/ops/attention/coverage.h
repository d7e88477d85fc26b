#ifndef INFINI_OPS_OPS_ATTENTION_COVERAGE_H_
#define INFINI_OPS_OPS_ATTENTION_COVERAGE_H_

// Which calls a kernel is compiled for. It spends no registers on the others.

namespace infini::ops {

inline constexpr int kMaxHeadSize = 256;

// With none of the options that `Attention::ExtraOption` names.
struct BasicCoverage {
  static constexpr int kWidestKey = kMaxHeadSize;
  static constexpr int kWidestValue = kMaxHeadSize;
  static constexpr bool kHasExtras = false;
};

struct FullCoverage : BasicCoverage {
  static constexpr bool kHasExtras = true;
};

struct LatentCoverage : FullCoverage {
  static constexpr int kWidestKey = 576;
  static constexpr int kWidestValue = 512;
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_ATTENTION_COVERAGE_H_
