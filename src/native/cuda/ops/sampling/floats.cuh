// How the samplers read a row. A warp takes a stretch at a time, in steps of a
// quad of tokens for each lane.

#ifndef INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_FLOATS_CUH_
#define INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_FLOATS_CUH_

#include "native/cuda/device/pack.cuh"
#include "native/cuda/ops/sampling/warp.cuh"
#include "ops/sampling/sampling.h"

namespace infini::ops::cuda {

inline constexpr int kQuad = 4;
inline constexpr int kWarpStep = kQuad * kWarpSize;
inline constexpr int kSteps = kStretch / kWarpStep;
using Quad = Pack<float, kQuad>;

__device__ inline Quad QuadOf(float value) {
  return {value, value, value, value};
}

__device__ inline float LargestOf(const Quad& quad) {
  return fmaxf(fmaxf(quad[0], quad[1]), fmaxf(quad[2], quad[3]));
}

// Calls `visit(quads[i][j], i, j)`, unrolled so that they stay in registers.
template <typename Quads, typename Visit>
__device__ __forceinline__ void ForEachOf(Quads& quads, Visit visit) {
#pragma unroll
  for (int i = 0; i < static_cast<int>(std::extent_v<Quads>); ++i) {
#pragma unroll
    for (int j = 0; j < kQuad; ++j) visit(quads[i].items[j], i, j);
  }
}

// Floats of any type and stride. The type is looked at once for each batch of
// loads, so that one kernel serves all.
class FloatRun {
 public:
  __device__ FloatRun(const void* data, DataType dtype, int64_t offset,
                      int64_t stride, int64_t size)
      : data_(static_cast<const char*>(data) + offset * SizeOf(dtype)),
        stride_(stride),
        size_(static_cast<int>(size)),
        dtype_(dtype),
        is_packed_(size % kQuad == 0 && (reinterpret_cast<uintptr_t>(data_) &
                                         (kQuad * SizeOf(dtype) - 1)) == 0) {}

  __device__ FloatRun(const LogitRows& rows, int64_t row)
      : FloatRun(rows.logits, rows.dtype, row * rows.row_stride,
                 rows.token_stride, rows.vocabulary) {}

  __device__ int size() const { return size_; }

  __device__ float operator[](int i) const {
    if (dtype_ == DataType::kFloat32) return Data<float>()[i * stride_];
    return ops::detail::LoadAs<float>(FloatAndDoubleTypes{}, data_, dtype_,
                                      i * stride_);
  }

  __device__ void Prefetch(int i) const {
    if (i < size_)
      PrefetchLine(static_cast<const char*>(data_) +
                   i * stride_ * SizeOf(dtype_));
  }

  // A warp's.
  __device__ void PrefetchStretch(int stretch) const {
    Prefetch(stretch * kStretch + Lane() * (kStretch / kWarpSize));
  }

  // The quads that start at `start_of(0)` and on, with -inf past the end.
  template <int kCount, typename StartOf>
  __device__ void Fetch(Quad (&quads)[kCount], StartOf start_of) const {
    if (stride_ != 1 || dtype_ == DataType::kFloat64) {
#pragma unroll
      for (int i = 0; i < kCount; ++i)
        quads[i] = FetchSlowly(*this, start_of(i));
    } else if (dtype_ == DataType::kFloat32) {
      FetchDense<float>(quads, start_of);
    } else if (dtype_ == DataType::kBFloat16) {
      FetchDense<BFloat16>(quads, start_of);
    } else {
      FetchDense<Float16>(quads, start_of);
    }
  }

  // This lane's part of a stretch.
  __device__ void FetchStretch(Quad (&quads)[kSteps], int stretch) const {
    const int first = stretch * kStretch + Lane() * kQuad;
    Fetch(quads, [&](int step) { return first + step * kWarpStep; });
  }

 private:
  static __device__ int SizeOf(DataType dtype) {
    return dtype == DataType::kFloat32   ? 4
           : dtype == DataType::kFloat64 ? 8
                                         : 2;
  }

  template <typename T>
  __device__ const T* Data() const {
    return static_cast<const T*>(data_);
  }

  template <typename T, int kCount, typename StartOf>
  __device__ void FetchDense(Quad (&quads)[kCount], StartOf start_of) const {
    const int size = size_;
    const T* const data = Data<T>();
    const T none = Narrow<T>(-kInfinity);
    if (is_packed_) {
      Pack<T, kQuad> packs[kCount];
#pragma unroll
      for (int i = 0; i < kCount; ++i) {
        packs[i] = {none, none, none, none};
        if (start_of(i) < size) packs[i] = LoadPack<kQuad>(data + start_of(i));
      }
      ForEachOf(quads,
                [&](float& value, int i, int j) { value = packs[i][j]; });
    } else {
      ForEachOf(quads, [&](float& value, int i, int j) {
        value = Widen(start_of(i) + j < size ? (data + start_of(i))[j] : none);
      });
    }
  }

  static __device__ __noinline__ Quad FetchSlowly(FloatRun run, int start) {
    Quad quad;
#pragma unroll
    for (int i = 0; i < kQuad; ++i)
      quad.Set(i, start + i < run.size_ ? run[start + i] : -kInfinity);
    return quad;
  }

  const void* data_;
  int64_t stride_;
  int size_;
  DataType dtype_;
  bool is_packed_;
};

// Makes NaN -inf.
template <int kCount>
__device__ void Clean(Quad (&quads)[kCount]) {
  ForEachOf(quads,
            [](float& value, int, int) { value = fmaxf(value, -kInfinity); });
}

// Rows of float32 with any strides.
class FloatOutput {
 public:
  explicit FloatOutput(const Tensor& out)
      : data_(out.data<float>()),
        row_stride_(out.stride(0)),
        stride_(out.stride(1)),
        size_(static_cast<int>(out.size(1))),
        is_packed_(HasPackedRows<kQuad, float>(out)) {}

  // This lane's part of a stretch.
  __device__ void StoreStretch(const Quad (&quads)[kSteps], int64_t row,
                               int stretch) const {
    const int first = stretch * kStretch + Lane() * kQuad;
    float* const run = data_ + row * row_stride_ + first * stride_;
    if (is_packed_) {
#pragma unroll
      for (int step = 0; step < kSteps; ++step) {
        if (first + step * kWarpStep < size_)
          StorePack(quads[step], run + step * kWarpStep);
      }
      return;
    }
    ForEachOf(quads, [&](float value, int step, int i) {
      const int place = step * kWarpStep + i;
      if (first + place < size_) run[place * stride_] = value;
    });
  }

 private:
  float* data_;
  int64_t row_stride_;
  int64_t stride_;
  int size_;
  bool is_packed_;
};

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_FLOATS_CUH_
