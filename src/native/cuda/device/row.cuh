#ifndef INFINI_OPS_NATIVE_CUDA_DEVICE_ROW_CUH_
#define INFINI_OPS_NATIVE_CUDA_DEVICE_ROW_CUH_

#include "native/cuda/device/held_pack.cuh"

namespace infini::ops::cuda {

// A row, seen as packs. With `kSize` above 1 it must be dense and aligned.
template <typename T, int kSize>
struct Row {
  // The row of `tensor` at offset 0.
  static Row Of(const Tensor& tensor) {
    return {tensor.data<T>(), tensor.stride(-1)};
  }

  __device__ Row operator+(int64_t offset) const {
    return {data + offset, stride};
  }

  __device__ Pack<T, kSize> Load(int64_t pack) const {
    return LoadPack<kSize>(Address(pack));
  }
  __device__ HeldPack<T, kSize> Hold(int64_t pack) const {
    return HeldPack<T, kSize>::Load(Address(pack));
  }
  // In a row that has no data, every element is `value`.
  __device__ HeldPack<T, kSize> HoldOr(int64_t pack, float value) const {
    return data != nullptr ? Hold(pack) : HeldPack<T, kSize>::Filled(value);
  }
  __device__ void Store(int64_t pack, const Pack<T, kSize>& value,
                        bool streams = false) const {
    StoreGlobal(value, Address(pack), streams);
  }

  __device__ T* Address(int64_t pack) const {
    return data + pack * (kSize > 1 ? kSize : stride);
  }

  T* data;
  int64_t stride;
};

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_DEVICE_ROW_CUH_
