// The Hopper skeleton's format for a weight of the input's own type.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_PLAIN_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_PLAIN_CUH_

#include "native/nvidia/product/sm90/tiling.h"
#include "native/nvidia/ptx/tma.cuh"
#include "native/nvidia/ptx/wgmma.cuh"
#include "native/nvidia/tensor_map.h"

namespace infini::ops::nvidia::sm90 {

template <typename T>
struct Plain {
  using Input = T;
  using Sum = ptx::SumOf<T>;

  static constexpr bool kDecodes = false;
  static constexpr bool kPromotes = false;
  static constexpr bool kIsByBlock = false;

  static constexpr int BlocksAtOnce(int /*tokens*/) { return 2; }
  static constexpr int StripsFor(int /*tokens*/) { return 1; }
  static constexpr int StageBytes(int rows) { return rows * kSwizzledBytes; }
  static constexpr int LoadedBytes(int rows) { return StageBytes(rows); }

  // With a gate, the later half of a tile's rows are the earlier half's
  // partners.
  Plain(const Factors& factors, const Tiling& tiling)
      : map(MapOfRows(factors.weight, tiling.rows, factors.gated ? 2 : 1,
                      {factors.experts, factors.expert_stride, 1})) {}

  __device__ void PrefetchMaps() const { ptx::PrefetchMap(map); }

  template <typename... Policy>
  __device__ void Load(void* to, SliceCorner at, ptx::Barrier& full,
                       Policy... policy) const {
    ptx::LoadBox(to, map, {at.depth, at.output, 0, at.expert}, full, policy...);
  }

  // Starts a warpgroup's products of the `part`th 64 rows of a slice with the
  // tokens'.
  template <int kTokens>
  static __device__ void StartProducts(Sum (*sums)[4], const char* stage,
                                       int part, ptx::SharedMatrix tokens,
                                       bool adds) {
    const ptx::SharedMatrix weights(
        ptx::SharedAddress(stage + StageBytes(64) * part));
    ptx::BeginProducts();
#pragma unroll
    for (int first = 0; first < kSwizzledBytes; first += 32) {
      ptx::StartProduct<T, kTokens>(sums, weights.At(first), tokens.At(first),
                                    adds || first > 0);
    }
    ptx::EndProducts();
  }

  CUtensorMap map;
};

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_PLAIN_CUH_
