#ifndef INFINI_OPS_NATIVE_CPU_OPS_INDEXING_GATHER_H_
#define INFINI_OPS_NATIVE_CPU_OPS_INDEXING_GATHER_H_

// Threads share the output's elements. Bound by memory.

#include "native/cpu/runs.h"
#include "ops/indexing/gather.h"

namespace infini::ops::cpu {

// The indices must be in range.
inline void RunGather(const SliceGather& gather) {
  const int64_t* const steps = gather.nest.strides[0];
  VisitBits(gather.dtype, [&](auto type) {
    using T = decltype(type);
    ForEachRun(gather.nest, [&](const Offsets<3>& offsets, int64_t length) {
      const Run<T> to{static_cast<T*>(gather.out) + offsets[SliceGather::kOut],
                      steps[SliceGather::kOut]};
      const auto from = [&](int64_t i) {
        const int64_t slice = gather.index.AtOffset(
            offsets[SliceGather::kIndex] + i * steps[SliceGather::kIndex]);
        return Run<T>{static_cast<T*>(gather.source) +
                          offsets[SliceGather::kSource] +
                          slice * gather.slice_stride,
                      steps[SliceGather::kSource]};
      };
      if (steps[SliceGather::kIndex] == 0) return CopyRun(from(0), to, length);
      for (int64_t i = 0; i < length; ++i) to[i] = from(i)[i];
    });
  });
}

}  // namespace infini::ops::cpu

#endif  // INFINI_OPS_NATIVE_CPU_OPS_INDEXING_GATHER_H_
