// Scales that change along K, so that each block of 128 channels has a sum of
// its own.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_BLOCK_SCALES_H_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_BLOCK_SCALES_H_

#include <climits>
#include <cstdlib>

#include "core/host_device.h"
#include "ops/matmul/scale_terms.h"

namespace infini::ops::nvidia {

// Of one factor's lines: tokens, or the weight's rows.
class LineScales {
 public:
  // `scales` has a row for each `lines_per_scale`, which is 1 or a block.
  LineScales(const Tensor& scales, int64_t lines, int lines_per_scale)
      : data_(scales.data<float>()),
        line_stride_(static_cast<int>(scales.stride(0))),
        block_stride_(static_cast<int>(scales.stride(1))),
        last_line_(static_cast<int>(lines - 1)),
        shift_(__builtin_ctz(lines_per_scale)) {}

  // A line past the last has the last's.
  INFINI_OPS_HOST_DEVICE int OffsetOf(int line) const {
    return (Min(line, last_line_) >> shift_) * line_stride_;
  }

  INFINI_OPS_HOST_DEVICE const float* AtOffset(int offset, int block) const {
    return data_ + (offset + block * block_stride_);
  }

  INFINI_OPS_HOST_DEVICE const float* At(int line, int block) const {
    return AtOffset(OffsetOf(line), block);
  }

  // Whether the scales of so many lines from `first` on lie in aligned runs of
  // four, in every block.
  INFINI_OPS_HOST_DEVICE bool HasRuns(int first, int lines) const {
    return shift_ == 0 && line_stride_ == 1 && block_stride_ % 4 == 0 &&
           first + lines - 1 <= last_line_ &&
           reinterpret_cast<uintptr_t>(data_ + first) % 16 == 0;
  }

  // Offsets are `int`, which saves registers.
  static bool CanAddress(const Tensor& scales) {
    return std::abs(scales.stride(0)) * Extent(scales, 0) +
               std::abs(scales.stride(1)) * Extent(scales, 1) <=
           INT_MAX;
  }

 private:
  const float* data_;
  int line_stride_;
  int block_stride_;
  int last_line_;
  int shift_;
};

struct BlockScales {
  BlockScales(const ScaleTerms& terms, int64_t outputs)
      : of_tokens(terms.of_a, Extent(terms.of_a, 0), 1),
        of_weight(terms.of_b.T(), outputs, terms.columns_per_scale) {}

  LineScales of_tokens;
  LineScales of_weight;
};

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_BLOCK_SCALES_H_
