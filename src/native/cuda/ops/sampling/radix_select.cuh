#ifndef INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_RADIX_SELECT_CUH_
#define INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_RADIX_SELECT_CUH_

#include <cstdint>

#include "native/cuda/device/reduce.cuh"

namespace infini::ops::cuda {

// The block has a thread for each value of a digit.
inline constexpr int kDigitBits = 10;
inline constexpr int kSelectThreads = 1 << kDigitBits;

// A 64-bit counter made of two, since shared memory adds only 32 bits natively.
struct Tally {
  __device__ void Add(uint64_t weight) {
    const auto addend = static_cast<unsigned>(weight);
    const unsigned carry = atomicAdd(&low, addend) + addend < addend;
    const unsigned rest = static_cast<unsigned>(weight >> 32) + carry;
    if (rest != 0) atomicAdd(&high, rest);
  }

  __device__ uint64_t total() const { return uint64_t{high} << 32 | low; }

  unsigned low;
  unsigned high;
};

struct SelectState {
  // One for the block, however many selections its kernel has.
  static __device__ SelectState& Shared() {
    __shared__ SelectState state;
    return state;
  }

  Tally tallies[kSelectThreads];
  struct {
    uint64_t digit;
    uint64_t quota;
    bool takes_all;
  } chosen;
};

// Walks items by descending key until their weights reach `quota`, without
// sorting them: each pass settles one digit of the last item's key. Returns a
// bound that keeps exactly the items walked (and maybe some of no weight), or 0
// if they weigh too little. With `kExact` the bound is the last key itself.
//
// Keys are unique and have `bits` bits. `for_each(visit)` calls
// `visit(key, weigh)` on this thread's items.
template <bool kExact, typename ForEach>
__device__ uint64_t SelectBound(int bits, uint64_t quota, ForEach for_each) {
  Tally* const tallies = SelectState::Shared().tallies;
  auto& chosen = SelectState::Shared().chosen;
  const unsigned my_digit = kSelectThreads - 1 - threadIdx.x;

  uint64_t prefix = 0;
  while (bits > 0) {
    const int width = Min(bits, kDigitBits);
    bits -= width;
    tallies[my_digit] = {};
    __syncthreads();
    for_each([&](uint64_t key, auto weigh) {
      const uint64_t digit = (key >> bits) - (prefix << width);
      if (digit >> width != 0) return;
      if (const uint64_t weight = weigh()) tallies[digit].Add(weight);
    });
    __syncthreads();
    const uint64_t weight = tallies[my_digit].total();
    const uint64_t above = SumOfEarlierThreads(weight);
    const bool is_last = above < quota && quota <= above + weight;
    if (is_last) chosen = {my_digit, quota - above, quota == above + weight};
    if (__syncthreads_or(is_last) == 0) return 0;
    prefix = prefix << width | chosen.digit;
    quota = chosen.quota;
    if (!kExact && chosen.takes_all) break;
  }
  return prefix << bits;
}

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_SAMPLING_RADIX_SELECT_CUH_
