#ifndef INFINI_OPS_NATIVE_CUDA_DEVICE_PACK_CUH_
#define INFINI_OPS_NATIVE_CUDA_DEVICE_PACK_CUH_

// Neighbouring elements that a thread loads and stores in one access. Loads
// widen to the type that the maths is done in, and stores narrow.

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "core/element_types.h"
#include "core/loop_nest.h"
#include "native/cuda/packed_rows.h"
#include "native/cuda/vendor.h"

namespace infini::ops::cuda {

template <typename T>
using NativeHalf = std::conditional_t<std::is_same_v<T, Float16>, NativeFloat16,
                                      NativeBFloat16>;

template <typename T>
__device__ ComputeType<T> Widen(T value) {
  if constexpr (kIsOneOf<T, HalfTypes>) {
    return static_cast<float>(BitCast<NativeHalf<T>>(value));
  } else {
    return Convert<ComputeType<T>>(value);
  }
}

template <typename T, typename Wide>
__device__ T Narrow(Wide value) {
  if constexpr (kIsOneOf<T, HalfTypes>) {
    return BitCast<T>(NativeHalf<T>(value));
  } else {
    return Convert<T>(value);
  }
}

template <typename T, int kSize>
struct alignas(Min<size_t>(sizeof(T) * kSize, 16)) Pack {
  __device__ ComputeType<T> operator[](int i) const { return Widen(items[i]); }
  __device__ void Set(int i, ComputeType<T> value) {
    items[i] = Narrow<T>(value);
  }

  T items[kSize];
};

// The pack of `function(i)`.
template <typename T, int kSize, typename Function>
__device__ Pack<T, kSize> PackOf(Function function) {
  Pack<T, kSize> pack;
#pragma unroll
  for (int i = 0; i < kSize; ++i) pack.Set(i, function(i));
  return pack;
}

// One sum or product of each pair of elements. Half types go two at a time,
// which rounds just as going through float would.
template <typename T, int kSize, typename Operation>
__device__ Pack<T, kSize> Combine(Pack<T, kSize> a, const Pack<T, kSize>& b,
                                  Operation operation) {
  using Pair = std::conditional_t<std::is_same_v<T, Float16>, NativeFloat16Pair,
                                  NativeBFloat16Pair>;
  constexpr bool kIsPaired = kIsOneOf<T, HalfTypes> && kSize % 2 == 0;
  using Units = Pack<std::conditional_t<kIsPaired, uint32_t, T>,
                     kIsPaired ? kSize / 2 : kSize>;
  auto x = BitCast<Units>(a);
  const auto y = BitCast<Units>(b);
#pragma unroll
  for (int i = 0; i < (kIsPaired ? kSize / 2 : kSize); ++i) {
    if constexpr (kIsPaired) {
      x.items[i] = BitCast<uint32_t>(
          operation(BitCast<Pair>(x.items[i]), BitCast<Pair>(y.items[i])));
    } else {
      x.Set(i, operation(x[i], y[i]));
    }
  }
  return BitCast<Pack<T, kSize>>(x);
}

// How many elements of the widest of the types make 16 bytes.
template <typename... T>
inline constexpr int kFullPack = 16 / std::max({sizeof(T)...});

template <int kSize, typename T>
__device__ Pack<T, kSize> LoadPack(const T* data) {
  return *reinterpret_cast<const Pack<T, kSize>*>(data);
}

template <typename T, int kSize>
__device__ void StorePack(const Pack<T, kSize>& pack, T* data) {
  *reinterpret_cast<Pack<T, kSize>*>(data) = pack;
}

// To global memory, in one access: after some address arithmetic, nvcc stores
// a `StorePack` word by word. If it `streams`, a full pack's line is the first
// to leave the cache, which pays where so many bytes are changed in place.
template <typename T, int kSize>
__device__ void StoreGlobal(const Pack<T, kSize>& pack, T* data,
                            bool streams = false) {
  if constexpr (sizeof(pack) == sizeof(uint4)) {
    const auto address = reinterpret_cast<uint4*>(data);
    if (streams) return StoreStreaming(BitCast<uint4>(pack), address);
    StoreWords(BitCast<uint4>(pack), address);
  } else if constexpr (sizeof(pack) == sizeof(uint2)) {
    StoreWords(BitCast<uint2>(pack), reinterpret_cast<uint2*>(data));
  } else {
    StorePack(pack, data);
  }
}

template <int kSize, typename T>
bool StartsPack(const T* data) {
  return reinterpret_cast<uintptr_t>(data) % alignof(Pack<T, kSize>) == 0;
}

template <int kSize, typename T>
bool HasPackedRows(const Tensor& tensor) {
  return HasPackedRows(tensor, kSize, alignof(Pack<T, kSize>));
}

// Whether an operand's innermost runs are dense, and start on whole packs.
template <int kOperands>
bool HasPackedRuns(const LoopNest<kOperands>& nest, int operand, int size) {
  bool packed = nest.strides[0][operand] == 1;
  for (int level = 1; level < nest.depth; ++level) {
    packed &= nest.strides[level][operand] % size == 0;
  }
  return packed;
}

// The same walk a pack at a time, without what is left over of each run.
template <typename Nest>
Nest InPacks(Nest nest, int size) {
  nest.count = nest.count / nest.sizes[0] * (nest.sizes[0] / size);
  nest.sizes[0] /= size;
  for (int64_t& stride : nest.strides[0]) stride *= size;
  return nest;
}

// Calls `body` with the size of pack to use, as a compile-time constant.
template <int kSize, typename Body>
void VisitPackSize(bool packed, Body body) {
  if (packed) return body(std::integral_constant<int, kSize>());
  body(std::integral_constant<int, 1>());
}

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_DEVICE_PACK_CUH_
