#ifndef INFINI_OPS_NATIVE_CPU_OPS_NORM_RMS_H_
#define INFINI_OPS_NATIVE_CPU_OPS_NORM_RMS_H_

// Threads share the rows. A row is read twice, the second time from the cache,
// so memory bounds the speed.

#include <cmath>

#include "core/element_types.h"
#include "native/cpu/simd/chunks.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

// out = input * weight / sqrt(mean square + eps). No weight data means ones.
template <typename T, typename Weight>
void ScaleRow(Run<T> input, Run<Weight> weight, int64_t width,
              float sum_of_squares, float eps, Run<T> out) {
  const Vec scale =
      Splat(1 / std::sqrt(sum_of_squares / static_cast<float>(width) + eps));
  ForEachChunk(width, AreDense(input, weight, out), [=](auto chunk) {
    const Vec x = Load(input, chunk) * scale;
    Store(weight.data ? x * Load(weight, chunk) : x, out, chunk);
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_NORM_RMS_H_
