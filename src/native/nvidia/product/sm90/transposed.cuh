// The Hopper skeleton's format for a 16-bit weight whose columns are
// contiguous. In a stage, each 64 of its rows lie as a swizzled row for each
// channel.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_TRANSPOSED_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_TRANSPOSED_CUH_

#include "native/nvidia/product/sm90/tiling.h"
#include "native/nvidia/ptx/tma.cuh"
#include "native/nvidia/ptx/wgmma.cuh"
#include "native/nvidia/tensor_map.h"

namespace infini::ops::nvidia::sm90 {

template <typename T>
class Transposed {
 public:
  using Input = T;
  using Sum = float;

  static constexpr bool kDecodes = false;
  static constexpr bool kIsByBlock = false;

  static constexpr int StripsFor(int /*tokens*/) { return 1; }
  static constexpr int StageBytes(int rows) { return rows * kSwizzledBytes; }
  static constexpr int LoadedBytes(int rows) { return StageBytes(rows); }

  // With a gate, the later half of a tile's rows are the earlier half's
  // partners.
  Transposed(const Factors& factors, const Tiling& tiling)
      : map_(MapOfRows(factors.weight.T(), kPartRows, 1,
                       {factors.experts, factors.expert_stride, 1})),
        rows_(tiling.rows),
        partner_step_(factors.gated
                          ? static_cast<int>(factors.outputs()) - rows_ / 2
                          : 0) {}

  __device__ void PrefetchMaps() const { ptx::PrefetchMap(map_); }

  template <typename... Policy>
  __device__ void Load(char* to, SliceCorner at, ptx::Barrier& full,
                       Policy... policy) const {
#pragma unroll 1
    for (int row = 0; row < rows_; row += kPartRows) {
      const int output =
          at.output + row + (2 * row >= rows_ ? partner_step_ : 0);
      ptx::LoadBox(to + StageBytes(row), map_, {output, at.depth, 0, at.expert},
                   full, policy...);
    }
  }

  // As `Plain`'s.
  template <int kTokens>
  static __device__ void StartProducts(float (*sums)[4], const char* stage,
                                       int part, ptx::SharedMatrix tokens,
                                       bool adds) {
    const ptx::SharedMatrix weights(
        ptx::SharedAddress(stage + StageBytes(kPartRows) * part));
    ptx::BeginProducts();
#pragma unroll
    for (int channel = 0; channel < kPartRows; channel += 16) {
      ptx::StartProduct<T, kTokens, /*kIsMnMajor=*/true>(
          sums, weights.At(channel * kSwizzledBytes),
          tokens.At(channel * sizeof(T)), adds || channel > 0);
    }
    ptx::EndProducts();
  }

 private:
  static constexpr int kPartRows =
      kSwizzledBytes / sizeof(T);  // And a slice's channels.

  CUtensorMap map_;
  int rows_;
  int partner_step_;
};

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_TRANSPOSED_CUH_
