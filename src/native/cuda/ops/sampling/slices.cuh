// The kernels that stream whole rows have a block for each slice of a row, with
// a warp for each of its stretches.

#ifndef INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_SLICES_CUH_
#define INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_SLICES_CUH_

#include "native/cuda/launch.cuh"
#include "native/cuda/ops/sampling/floats.cuh"

namespace infini::ops::cuda {

inline constexpr int kSliceStretches = 8;
inline constexpr int kSlice = kSliceStretches * kStretch;
inline constexpr int kSliceThreads = kSliceStretches * kWarpSize;
// On each multiprocessor.
inline constexpr int kResidentSlices = 1024 / kSliceThreads;

inline int SlicesOf(int64_t vocabulary) {
  return static_cast<int>(CeilDiv(vocabulary, kSlice));
}

struct Slice {
  __device__ int stretch() const { return index * kSliceStretches + Warp(); }

  unsigned row;
  int index;
};

struct SliceGrid {
  explicit SliceGrid(int64_t vocabulary) : slices(SlicesOf(vocabulary)) {}

  LaunchConfig For(int64_t rows) const {
    return {rows * slices, kSliceThreads};
  }

  __device__ Slice At(unsigned block) const {
    return {block / slices, static_cast<int>(block % slices)};
  }

  __device__ Slice Own() const { return At(blockIdx.x); }

  unsigned slices;
};

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_SLICES_CUH_
