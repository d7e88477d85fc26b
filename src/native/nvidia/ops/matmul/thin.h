// A few rows times a weight, which is read once at the speed of memory.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_MATMUL_THIN_H_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_MATMUL_THIN_H_

#include "core/context.h"
#include "ops/matmul/product.h"

namespace infini::ops::nvidia {

namespace thin {

inline constexpr int kMostTokens = 16;
inline constexpr int kGroupRows = 8;
inline constexpr int kWarps = 8;
inline constexpr int kThreads = 32 * kWarps;
inline constexpr int kLaneDepth = 8;  // 16 bytes.
inline constexpr int kStepDepth = 4 * kLaneDepth * kWarps;

// Of `kGroupRows` rows of the weight. With a gate, an output has two rows.
inline int64_t GroupCount(int64_t outputs, bool gated) {
  return CeilDiv(outputs, kGroupRows) * (gated ? 2 : 1);
}

}  // namespace thin

// The steps of `fused_linear` around y = a * b + c.
struct Fusions {
  const Tensor* norm_weight = nullptr;
  float eps = 0;
  const Tensor* residual = nullptr;  // A matrix.
  bool gated = false;                // Then `y` has half the columns of `b`.
};

// Returns false, having done nothing, where cuBLASLt is chosen.
bool TryMultiplyThin(const Context& context, const Tensor& a, const Tensor& b,
                     const std::optional<Tensor>& c, const Tensor& y,
                     const Fusions& fusions);

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_MATMUL_THIN_H_
