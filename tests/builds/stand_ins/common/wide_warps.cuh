// A shuffle with a 64-bit mask. Warps of 128 run on NVIDIA's hardware as four
// of its own, which meet in shared memory. Those of 64 only compile: a block
// could have more of them than there are barriers.

#pragma once

#include <cstdint>

__device__ inline unsigned __shfl_xor_sync(uint64_t /*lanes*/, unsigned word,
                                           int mask, int width) {
  if (mask < 32) return __shfl_xor_sync(0xffffffffU, word, mask);
  __shared__ unsigned words[1024];
  const unsigned thread = threadIdx.y * blockDim.x + threadIdx.x;
  const auto meet = [&] {
    asm volatile("barrier.sync %0, %1;" ::"r"(1 + thread / width), "r"(width)
                 : "memory");
  };
  words[thread] = word;
  meet();
  word = words[thread ^ mask];
  meet();
  return word;
}
