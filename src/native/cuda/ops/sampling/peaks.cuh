// The one pass over all the logits, across the whole device: the largest of
// each stretch of a row. Bound by memory.

#ifndef INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_PEAKS_CUH_
#define INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_PEAKS_CUH_

#include "native/cuda/device/pack.cuh"
#include "native/cuda/device/reduce.cuh"
#include "native/cuda/launch.cuh"
#include "ops/sampling/sampling.h"

namespace infini::ops::cuda {

inline constexpr int kLaneLogits = 4;
inline constexpr int kStretch = kLaneLogits * kWarpSize;
inline constexpr int kWarpStretches = 4;

// For each output. A stretch that fails the NaN check has NaN.
struct Peaks {
  float* values;
  int count;
};

template <typename T>
__global__ void PeaksKernel(const Sampling sampling, const Peaks peaks) {
  const int64_t warps = CeilDiv(peaks.count, kWarpStretches);
  const int64_t output = RowIndex() / warps;
  const int first =
      static_cast<int>(RowIndex() - output * warps) * kWarpStretches;
  AwaitEarlierKernels();
  if (output >= sampling.outputs ||
      !InRange(sampling.RowOf(output), sampling.rows))
    return;
  const T* const row = sampling.LogitsOf<T>(sampling.RowOf(output));
  const bool is_packed =
      sampling.token_stride == 1 &&
      reinterpret_cast<uintptr_t>(row) % alignof(Pack<T, kLaneLogits>) == 0 &&
      (first + kWarpStretches) * kStretch <= sampling.vocabulary;
  Pack<T, kLaneLogits> logits[kWarpStretches];
#pragma unroll
  for (int i = 0; i < kWarpStretches; ++i) {
    const int token = (first + i) * kStretch + threadIdx.x * kLaneLogits;
    if (is_packed) {
      logits[i] = LoadPack<kLaneLogits>(row + token);
      continue;
    }
#pragma unroll
    for (int j = 0; j < kLaneLogits; ++j) {
      logits[i].items[j] = token + j < sampling.vocabulary
                               ? row[(token + j) * sampling.token_stride]
                               : Narrow<T>(-kInfinity);
    }
  }
  const bool keeps_nan = sampling.check_nan;
  const auto larger = [=](float a, float b) {
    return keeps_nan && (a != a || b != b) ? a + b : fmaxf(a, b);
  };
#pragma unroll
  for (int i = 0; i < kWarpStretches; ++i) {
    float peak = -kInfinity;
#pragma unroll
    for (int j = 0; j < kLaneLogits; ++j)
      peak = larger(peak, static_cast<float>(logits[i][j]));
    peak = ReduceLanes(peak, kWarpSize, larger);
    if (threadIdx.x == 0 && first + i < peaks.count)
      peaks.values[output * peaks.count + first + i] = peak;
  }
}

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_PEAKS_CUH_
