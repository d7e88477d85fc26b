// A warpgroup's two matrix products, over `Strips`.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_PRODUCTS_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_PRODUCTS_CUH_

#include "native/nvidia/ptx/wgmma.cuh"
#include "native/nvidia/tile/fragments.cuh"
#include "native/nvidia/tile/strips.cuh"

namespace infini::ops::nvidia::sm90 {

// Where a channel lies in the first row.
template <typename Buffer>
constexpr __device__ int ByteOf(int channel) {
  return channel / Buffer::kRowElements * Buffer::kStripBytes +
         channel % Buffer::kRowElements * 2;
}

template <int kColumns>
__device__ void Pin(Fragments<1, kColumns>& sums) {
  ptx::Pin(sums.tiles[0]);
}

// The first `kChannels` of a warpgroup's 64 queries, which are kept in
// registers so that wgmma need not read them with every block of keys.
template <int kChannels>
struct HeldQueries {
  template <typename Queries>
  __device__ void Load(const Queries& queries, int first_row) {
    const int row = first_row + threadIdx.x % 128 / 32 * 16 + threadIdx.x % 16;
    const uint32_t address = queries.address() + row * kSwizzledBytes +
                             (threadIdx.x % 32 / 16 ^ row % 8) * 16;
#pragma unroll
    for (int channel = 0; channel < kChannels; channel += 16) {
      const int byte = ByteOf<Queries>(channel);
      ptx::LoadMatrices(factors[channel / 16],
                        (address ^ byte % kSwizzledBytes) +
                            byte / kSwizzledBytes * kSwizzledBytes);
    }
  }

  uint32_t factors[Max(kChannels / 16, 1)][4];
};

// scores = queries * transposed keys.
template <typename T, int kChannels, int kHeld, typename Queries, typename Keys,
          int kKeys>
__device__ void StartScores(const HeldQueries<kHeld>& held,
                            const Queries& queries, int first_row,
                            const Keys& keys, Fragments<1, kKeys>& scores) {
  const ptx::SharedMatrix left(queries.address() + first_row * kSwizzledBytes);
  const ptx::SharedMatrix right(keys.address());
  ptx::BeginProducts();
#pragma unroll
  for (int channel = 0; channel < kChannels; channel += 16) {
    const uint64_t b = right.At(ByteOf<Keys>(channel));
    if constexpr (kHeld > 0) {
      if (channel < kHeld) {
        ptx::StartProduct<T, kKeys>(scores.tiles[0], held.factors[channel / 16],
                                    b, channel > 0);
        continue;
      }
    }
    ptx::StartProduct<T, kKeys>(
        scores.tiles[0], left.At(ByteOf<Queries>(channel)), b, channel > 0);
  }
  ptx::EndProducts();
}

// outputs = (outputs or 0) + weights * the values from `first_channel`.
template <typename T, int kSteps, typename Values, int kChannels>
__device__ void StartValues(const uint32_t (&weights)[kSteps][4],
                            const Values& values, int first_channel, bool adds,
                            Fragments<1, kChannels>& outputs) {
  // No instruction may need more than the registers that a thread starts with.
  constexpr int kWidth = kChannels == 256 ? 128 : kChannels;
  const ptx::SharedMatrix right(
      values.address() + ByteOf<Values>(first_channel), Values::kStripBytes);
  ptx::BeginProducts();
#pragma unroll
  for (int step = 0; step < kSteps; ++step) {
#pragma unroll
    for (int channel = 0; channel < kChannels; channel += kWidth) {
      ptx::StartProduct<T, kWidth, true>(
          &outputs.tiles[0][channel / 8], weights[step],
          right.At(ByteOf<Values>(channel) + 16 * step * kSwizzledBytes),
          adds || step > 0);
    }
  }
  ptx::EndProducts();
}

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_PRODUCTS_CUH_
