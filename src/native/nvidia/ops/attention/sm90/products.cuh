// A warpgroup's scores, from queries that may lie partly in its registers.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_PRODUCTS_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_PRODUCTS_CUH_

#include "native/nvidia/tile/products.cuh"

namespace infini::ops::nvidia::sm90 {

// scores = queries * transposed keys.
template <typename T, int kChannels, int kHeld, typename Queries, typename Keys,
          int kKeys>
__device__ void StartScores(const HeldRows<kHeld>& held, const Queries& queries,
                            int first_row, const Keys& keys,
                            Fragments<1, kKeys>& scores) {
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

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_PRODUCTS_CUH_
