#ifndef INFINI_OPS_NATIVE_CUDA_OPS_NORM_OWN_PACKS_CUH_
#define INFINI_OPS_NATIVE_CUDA_OPS_NORM_OWN_PACKS_CUH_

#include "native/cuda/launch.cuh"

namespace infini::ops::cuda {

inline constexpr int kKeptPacks = 2;

// More than the L2 cache keeps until the next kernel.
inline constexpr int64_t kStreamedBytes = 32 << 20;

// A team for each row. Its size depends on the width alone, so a row's bits do
// not depend on its batch.
inline LaunchConfig TeamsKeeping(int64_t rows, int64_t packs) {
  return TeamsFor(rows, CeilDiv(packs, kKeptPacks));
}

// A thread's packs of its team's row. It keeps the first in registers, so all
// but very long rows are read once.
class OwnPacks {
 public:
  // Teams past the last row stay for the reductions, with nothing to do.
  __device__ OwnPacks(int64_t rows, int64_t packs)
      : packs_(RowIndex() < rows ? packs : 0) {}

  // Calls `body(slot, pack)`.
  template <typename Body>
  __device__ void ForEachKept(Body body) const {
#pragma unroll
    for (int slot = 0; slot < kKeptPacks; ++slot) {
      const int pack = threadIdx.x + slot * blockDim.x;
      if (pack < packs_) body(slot, pack);
    }
  }

  template <typename Body>
  __device__ void ForEachOther(Body body) const {
#pragma unroll 1
    for (int64_t pack = threadIdx.x + kKeptPacks * blockDim.x; pack < packs_;
         pack += blockDim.x)
      body(pack);
  }

 private:
  int64_t packs_;
};

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_NORM_OWN_PACKS_CUH_
