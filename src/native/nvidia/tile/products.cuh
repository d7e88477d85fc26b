// A warpgroup's matrix products over `Strips` of 16-bit elements.

#ifndef INFINI_OPS_NATIVE_NVIDIA_TILE_PRODUCTS_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_TILE_PRODUCTS_CUH_

#include "native/nvidia/ptx/wgmma.cuh"
#include "native/nvidia/tile/fragments.cuh"
#include "native/nvidia/tile/strips.cuh"

namespace infini::ops::nvidia {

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

// The first `kChannels` of a warpgroup's 64 rows, as a left factor in
// registers. wgmma then need not read them again for each product.
template <int kChannels>
struct HeldRows {
  template <typename Buffer>
  __device__ void Load(const Buffer& buffer, int first_row) {
    const int row = first_row + threadIdx.x % 128 / 32 * 16 + threadIdx.x % 16;
    const uint32_t address = buffer.address() + row * kSwizzledBytes +
                             (threadIdx.x % 32 / 16 ^ row % 8) * 16;
#pragma unroll
    for (int channel = 0; channel < kChannels; channel += 16) {
      const int byte = ByteOf<Buffer>(channel);
      ptx::LoadMatrices(factors[channel / 16],
                        (address ^ byte % kSwizzledBytes) +
                            byte / kSwizzledBytes * kSwizzledBytes);
    }
  }

  uint32_t factors[Max(kChannels / 16, 1)][4];
};

// sums = (sums or 0) + left * the transpose of `right`.
template <typename T, int kSteps, typename Buffer, int kRows>
__device__ void StartDotProducts(const uint32_t (&left)[kSteps][4],
                                 const Buffer& right, bool adds,
                                 Fragments<1, kRows>& sums) {
  const ptx::SharedMatrix matrix(right.address());
  ptx::BeginProducts();
#pragma unroll
  for (int step = 0; step < kSteps; ++step) {
    ptx::StartProduct<T, kRows>(sums.tiles[0], left[step],
                                matrix.At(ByteOf<Buffer>(16 * step)),
                                adds || step > 0);
  }
  ptx::EndProducts();
}

// The same of `kChannels` in shared memory, with nothing to add to.
template <typename T, int kChannels, typename Buffer, int kRows>
__device__ void StartDotProducts(const Buffer& left, const Buffer& right,
                                 Fragments<1, kRows>& sums) {
  const ptx::SharedMatrix a(left.address());
  const ptx::SharedMatrix b(right.address());
  ptx::BeginProducts();
#pragma unroll
  for (int channel = 0; channel < kChannels; channel += 16) {
    const int byte = ByteOf<Buffer>(channel);
    ptx::StartProduct<T, kRows>(sums.tiles[0], a.At(byte), b.At(byte),
                                channel > 0);
  }
  ptx::EndProducts();
}

// outputs = (outputs or 0) + weights * the values from `first_channel`.
template <typename T, int kSteps, typename Values, int kChannels>
__device__ void StartWeightedSums(const uint32_t (&weights)[kSteps][4],
                                  const Values& values, int first_channel,
                                  bool adds, Fragments<1, kChannels>& outputs) {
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

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_TILE_PRODUCTS_CUH_
