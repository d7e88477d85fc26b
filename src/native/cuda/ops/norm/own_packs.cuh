#ifndef INFINI_OPS_NATIVE_CUDA_OPS_NORM_OWN_PACKS_CUH_
#define INFINI_OPS_NATIVE_CUDA_OPS_NORM_OWN_PACKS_CUH_

#include "native/cuda/device/reduce.cuh"
#include "native/cuda/launch.cuh"

namespace infini::ops::cuda {

// More than the L2 cache keeps until the next kernel.
inline constexpr int64_t kStreamedBytes = 32 << 20;

// A thread's packs of its team's row. It keeps the first in registers, so all
// but very long rows are read once. A coarse thread does the work of two, which
// has more bytes in flight over many rows, but is slower over few.
template <bool kIsCoarse = false>
class OwnPacks {
 public:
  static constexpr int kKept = kIsCoarse ? 4 : 2;

  // Over a team. Its order depends on the width alone, coarse or not, so a
  // row's bits do not depend on its batch.
  class Sum {
   public:
    __device__ float& operator[](int slot) { return shares_[slot % kShares]; }

    __device__ float Total() const {
      if constexpr (kIsCoarse) {
        if (blockDim.x < kWarpSize)
          return ReduceLanes(shares_[0] + shares_[1], blockDim.x, Plus());
        return ReduceWarps(ReduceLanes(shares_[0], kWarpSize, Plus()) +
                               ReduceLanes(shares_[1], kWarpSize, Plus()),
                           Plus());
      } else {
        return ReduceTeam(shares_[0], Plus());
      }
    }

   private:
    static constexpr int kShares = kIsCoarse ? 2 : 1;

    float shares_[kShares] = {};
  };

  static LaunchConfig Teams(int64_t rows, int64_t packs) {
    return TeamsFor(rows, CeilDiv(packs, kKept));
  }

  // Teams past the last row stay for the reductions, with nothing to do.
  __device__ OwnPacks(int64_t rows, int64_t packs)
      : packs_(RowIndex() < rows ? packs : 0) {}

  // Calls `body(slot, pack)`.
  template <typename Body>
  __device__ void ForEachKept(Body body) const {
#pragma unroll
    for (int slot = 0; slot < kKept; ++slot) {
      const int pack = threadIdx.x + slot * blockDim.x;
      if (pack < packs_) body(slot, pack);
    }
  }

  // Calls `body(pack)`. These count as slot 0 in a `Sum`.
  template <typename Body>
  __device__ void ForEachOther(Body body) const {
    if constexpr (!kIsCoarse) {
#pragma unroll 1
      for (int64_t pack = threadIdx.x + kKept * blockDim.x; pack < packs_;
           pack += blockDim.x)
        body(pack);
    }
  }

  template <typename Row>
  __device__ void Prefetch(const Row& row) const {
    ForEachKept([&](int, int pack) { PrefetchLine(row.Address(pack)); });
  }

  // A row that all teams read, if it has data. One team fetches it, since
  // prefetches of the same line queue up in the L2 cache.
  template <typename Row>
  __device__ void PrefetchShared(const Row& row) const {
    if (RowIndex() == 0 && row.data != nullptr) Prefetch(row);
  }

 private:
  int64_t packs_;
};

// Whether the rows fill the GPU, and coarse teams can keep them whole.
inline bool SuitsCoarseThreads(const Context& context, int64_t rows,
                               int64_t packs) {
  using Fine = OwnPacks<>;
  const LaunchConfig fine = Fine::Teams(rows, packs);
  return packs > Fine::kKept && packs <= 1024 * Fine::kKept &&
         rows * fine.threads.x > 1024 * MultiprocessorCount(context);
}

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_NORM_OWN_PACKS_CUH_
