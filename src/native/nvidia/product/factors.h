// What every skeleton of a product multiplies: out = input * weight^T.
//
// A skeleton takes three policies. A format loads the weight and feeds it to
// the tensor cores, a scheduler gives each block its tile, and an epilogue
// turns sums into results. docs/architecture.md lists what each must offer.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_FACTORS_H_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_FACTORS_H_

#include "core/host_device.h"
#include "core/views.h"
#include "native/cuda/last_kernel.h"

namespace infini::ops::nvidia {

// Kernels count in `int`.
inline constexpr int64_t kLargestExtent = 1 << 30;

struct Factors {
  int64_t tokens() const { return Extent(input, 0); }
  int64_t depth() const { return Extent(input, 1); }
  int64_t outputs() const { return Extent(weight, 0) / (gated ? 2 : 1); }

  bool has_int_extents() const {
    return Max(tokens(), Extent(weight, 0)) < kLargestExtent &&
           InRange(depth() - 1, kLargestExtent);
  }

  bool IsWeightSettled(const Context& context) const {
    const auto is_settled = [&](const Tensor* part) {
      return part == nullptr || cuda::IsSettled(context, *part);
    };
    return is_settled(&weight) && is_settled(scales) && is_settled(zero_points);
  }

  const Tensor& input;
  const Tensor& weight;
  // If gated, an output has two rows: its gate, and its partner in the later
  // half.
  bool gated = false;
  // Of an RMS norm of the input. The sums take its factor at the end.
  const Tensor* norm_weight = nullptr;
  float eps = 0;
  // Of a packed weight, for which `weight` holds the codes.
  const Tensor* scales = nullptr;
  const Tensor* zero_points = nullptr;
  // With several experts, `weight` is the first of a stack, whose matrices lie
  // so many elements apart.
  int experts = 1;
  int64_t expert_stride = 16;
};

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_FACTORS_H_
