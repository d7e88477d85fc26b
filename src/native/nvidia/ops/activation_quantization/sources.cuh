// Where the values to quantize come from. Each source gives the bits that its
// own operator would have stored.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ACTIVATION_QUANTIZATION_SOURCES_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ACTIVATION_QUANTIZATION_SOURCES_CUH_

#include "core/views.h"
#include "native/cuda/device/reduce.cuh"
#include "native/nvidia/ops/activation_quantization/values.cuh"
#include "native/nvidia/ptx/pinned.cuh"
#include "ops/elementwise/activations.h"

namespace infini::ops::nvidia::quantization {

// A thread's part of a row.
struct Place {
  __device__ int PackIn(int slot) const {
    return threadIdx.x + slot * blockDim.x;
  }
  __device__ bool Has(int slot) const { return PackIn(slot) < packs; }

  unsigned row;
  int packs;
};

// A tensor's rows, which lie evenly apart, as packs.
template <typename Pack>
struct Rows {
  Rows(const Tensor& tensor)
      : data(static_cast<Pack*>(tensor.data())),
        stride(RowsOf(tensor).strides[0][0] / kPackSize) {}

  static bool Take(const Tensor& tensor) {
    return RowsOf(tensor).depth == 1 &&
           cuda::HasPackedRows(tensor, kPackSize, sizeof(Pack));
  }

  // The thread's first. Its others are `blockDim.x` apart. Pinned, it is worked
  // out only once, but must be accessed as global memory by name.
  __device__ Pack* At(Place place) const {
    return ptx::PinnedGlobal(data + place.row * stride + threadIdx.x);
  }

  // Zeros past the row.
  __device__ void Load(Place place, Pack (&packs)[kSlots]) const {
    const auto* const first = reinterpret_cast<const uint4*>(At(place));
#pragma unroll
    for (int slot = 0; slot < kSlots; ++slot)
      packs[slot] = BitCast<Pack>(
          place.Has(slot) ? __ldca(first + slot * blockDim.x) : uint4{});
  }

  // A 128-byte line for each of the first threads.
  __device__ void Prefetch(Place place) const {
    const int pack = threadIdx.x * (128 / sizeof(Pack));
    if (pack < place.packs)
      cuda::PrefetchLine(data + place.row * stride + pack);
  }

  Pack* data;
  int64_t stride;
};

template <typename T>
struct Plain {
  using Element = T;

  __device__ void Prefetch(Place place) const { input.Prefetch(place); }

  __device__ void Load(Place place, Values<T> (&values)[kSlots]) const {
    input.Load(place, values);
  }

  Rows<Values<T>> input;
};

template <typename T>
struct Gated {
  using Element = T;

  __device__ void Prefetch(Place place) const {
    gate.Prefetch(place);
    up.Prefetch(place);
  }

  __device__ void Load(Place place, Values<T> (&values)[kSlots]) const {
    Values<T> ups[kSlots];
    gate.Load(place, values);
    up.Load(place, ups);
#pragma unroll
    for (int slot = 0; slot < kSlots; ++slot)
      values[slot] = Rounded<T>([&](int i) {
        return activation::Gate()(values[slot][i], ups[slot][i]);
      });
  }

  Rows<Values<T>> gate;
  Rows<Values<T>> up;
};

// The squares are added in the order of `rms_norm`, whose team is twice as
// large: a thread stands for two of its threads, with every other slot.
template <typename T, bool kAdds>
struct Normed {
  using Element = T;

  __device__ void Prefetch(Place place) const {
    input.Prefetch(place);
    if (kAdds) residual.Prefetch(place);
    if (place.row == 0) weight.Prefetch(place);
  }

  __device__ void Load(Place place, Values<T> (&values)[kSlots]) const {
    input.Load(place, values);
    if constexpr (kAdds) AddToResidual(place, values);
    Values<T> weights[kSlots];
    weight.Load({0, place.packs}, weights);
    float squares[2] = {};
#pragma unroll
    for (int i = 0; i < kSlots * kPackSize; ++i) {
      const float x = values[i / kPackSize][i % kPackSize];
      squares[i / kPackSize % 2] += x * x;
    }
    const float factor = rsqrtf(SumOfTeam(squares) * inverse_width + eps);
#pragma unroll
    for (int slot = 0; slot < kSlots; ++slot) {
      // Zeros past the row stay zeros, even if the factor is infinite.
      const float own = place.Has(slot) ? factor : 0;
      values[slot] = Rounded<T>(
          [&](int i) { return values[slot][i] * own * weights[slot][i]; });
    }
  }

  __device__ void AddToResidual(Place place,
                                Values<T> (&values)[kSlots]) const {
    using Pack = cuda::Pack<T, kPackSize>;
    Values<T> addends[kSlots];
    residual.Load(place, addends);
    auto* const first = reinterpret_cast<uint4*>(residual.At(place));
#pragma unroll
    for (int slot = 0; slot < kSlots; ++slot) {
      values[slot] = BitCast<Values<T>>(
          cuda::Combine(BitCast<Pack>(values[slot]),
                        BitCast<Pack>(addends[slot]), cuda::Plus()));
      if (place.Has(slot))
        __stwb(first + slot * blockDim.x, BitCast<uint4>(values[slot]));
    }
  }

  static __device__ float SumOfTeam(const float (&parts)[2]) {
    const cuda::Plus plus;
    if (blockDim.x < 32)
      return cuda::ReduceLanes(parts[0] + parts[1], blockDim.x, plus);
    const float sum = cuda::ReduceLanes(parts[0], 32, plus) +
                      cuda::ReduceLanes(parts[1], 32, plus);
    if (blockDim.x == 32) return sum;
    __shared__ float of_warps[32];
    const int warps = blockDim.x / 32;
    if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = sum;
    __syncthreads();
    return cuda::ReduceLanes(of_warps[threadIdx.x & (warps - 1)], warps, plus);
  }

  Rows<Values<T>> input;
  Rows<Values<T>> residual;
  Rows<Values<T>> weight;
  float inverse_width;
  float eps;
};

}  // namespace infini::ops::nvidia::quantization

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ACTIVATION_QUANTIZATION_SOURCES_CUH_
