#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

// On mp_22 the shuffle spans 32 of a warp's 128 lanes.
template <int kWidth>
__device__ unsigned ShuffleInGroup(unsigned lanes, unsigned word, int mask) {
  static_assert(kWidth <= 32, "a shuffle spans at most 32 lanes");
  return __shfl_xor_sync(lanes, word, mask, kWidth);
}
#define __shfl_xor_sync(lanes, word, mask, width) \
  ShuffleInGroup<width>(lanes, word, mask)
