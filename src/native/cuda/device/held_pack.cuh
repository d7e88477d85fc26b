#ifndef INFINI_OPS_NATIVE_CUDA_DEVICE_HELD_PACK_CUH_
#define INFINI_OPS_NATIVE_CUDA_DEVICE_HELD_PACK_CUH_

#include "native/cuda/device/pack.cuh"

namespace infini::ops::cuda {

// A pack that stays in registers across branches, as words. Halves would each
// take a register, and be unpacked before the next load starts.
template <typename T, int kSize>
class HeldPack {
 public:
  HeldPack() = default;
  __device__ explicit HeldPack(const Pack<T, kSize>& pack)
      : words_(BitCast<Words>(pack)) {}

  static __device__ HeldPack Load(const T* data) {
    HeldPack held;
    held.words_ = *reinterpret_cast<const Words*>(data);
    return held;
  }

  static __device__ HeldPack LoadIf(bool exists, const T* data,
                                    const HeldPack& otherwise = {}) {
    return exists ? Load(data) : otherwise;
  }

  static __device__ HeldPack Filled(ComputeType<T> value) {
    return HeldPack(PackOf<T, kSize>([&](int) { return value; }));
  }

  __device__ Pack<T, kSize> pack() const {
    return BitCast<Pack<T, kSize>>(words_);
  }

  __device__ ComputeType<T> operator[](int i) const {
    if constexpr (std::is_same_v<T, BFloat16> && kSize > 1) {
      const uint32_t word = words_.items[i / 2];
      return BitCast<float>(i % 2 == 0 ? word << 16 : word & 0xffff0000);
    } else {
      return pack()[i];
    }
  }

 private:
  using Word = std::conditional_t<kSize == 1, T, uint32_t>;
  using Words = Pack<Word, sizeof(Pack<T, kSize>) / sizeof(Word)>;

  Words words_;
};

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_DEVICE_HELD_PACK_CUH_
