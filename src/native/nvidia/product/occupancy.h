// How a product's blocks share a Hopper GPU's SMs with the next kernel's.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_OCCUPANCY_H_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_OCCUPANCY_H_

#include "native/cuda/last_kernel.h"

namespace infini::ops::nvidia {

// Of an SM's 228 KB of shared memory. The GPU adds 1 KB to each block's.
inline constexpr int kUnderHalf = 112 << 10;
inline constexpr int kOverHalf = (113 << 10) + 128;
inline constexpr int kAllSharedBytes = 227 << 10;
static_assert(kUnderHalf + kOverHalf <= 226 << 10);

// What a block that needs at most `kUnderHalf` asks for, behind the kernel
// `last`. This changes no result.
//
// The GPU gives two blocks to each SM that frees first, and one SM streams only
// about 65 GB/s. So a single wave asks for just over half, which keeps a second
// block away and still admits one of the next kernel's.
inline int SharedBytesFor(int multiprocessors, int64_t blocks,
                          int64_t weight_bytes, cuda::Footprint last) {
  if (blocks > multiprocessors) return kUnderHalf;
  // Behind another such wave, each busy SM has room for just one, which can
  // start early. Idle ones may still get two, as only a short product affords.
  const bool follows_wave =
      last.blocks <= multiprocessors &&
      (last.shared_bytes == kUnderHalf || last.shared_bytes == kOverHalf);
  const bool few_are_idle = last.blocks >= multiprocessors * 9 / 10;
  return follows_wave && weight_bytes <= (few_are_idle ? 40 : 16) << 20
             ? kUnderHalf
             : kOverHalf;
}

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_OCCUPANCY_H_
