// The consumers' side of the Hopper skeletons. Slices of K of both factors come
// through a ring, and two warpgroups run wgmma on 64 of the weight's rows at a
// time. The weight is wgmma's left factor, which a format may decode into
// registers, and the tokens are its right one, whose width comes in small
// steps.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_MAIN_LOOP_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_MAIN_LOOP_CUH_

#include "native/nvidia/product/sm90/tiling.h"
#include "native/nvidia/ptx/wgmma.cuh"
#include "native/nvidia/tensor_map.h"
#include "native/nvidia/tile/ring.cuh"

namespace infini::ops::nvidia::sm90 {

inline constexpr int kConsumerWarps = 8;
inline constexpr int kConsumers = 32 * kConsumerWarps;
inline constexpr int kConsumerBarrier = 1;

using ProductRing = Ring<kMostStages>;

// Through a shuffle, so that the compiler knows it to be uniform. A whole warp
// must call it.
__device__ inline int UniformWarp() {
  return __shfl_sync(~0U, threadIdx.x / 32, 0);
}

__device__ inline int UniformWarpgroup() {
  return __shfl_sync(~0U, threadIdx.x / ptx::kWarpgroupSize, 0);
}

__device__ inline bool IsConsumer() { return UniformWarpgroup() < 2; }

// One thread's place in the ring. The stages hold the weight's slices, and
// after all those the tokens'.
template <typename Format, int kTokens>
class MainLoop {
 public:
  using Sums = typename Format::Sum[kTokens / 8][4];
  // A slice of the tokens is so many strips of swizzled rows.
  static constexpr int kStrips = Format::StripsFor(kTokens);
  static constexpr int kStripBytes = kTokens * kSwizzledBytes;
  static constexpr int kStripDepth =
      kSwizzledBytes / sizeof(typename Format::Input);
  static constexpr int kSliceDepth = kStrips * kStripDepth;

  __device__ MainLoop(const Format& weight, const Tiling& tiling, int rank,
                      ProductRing& ring, char* stages)
      : weight_(weight),
        tiling_(tiling),
        rank_(rank),
        ring_(ring),
        stages_(stages),
        cursor_(ring, tiling.stages) {}

  __device__ void AwaitStage() { cursor_.AwaitFull(); }

  // With the first `kWidth` tokens, and the `part`th 64 rows.
  template <int kWidth = kTokens>
  __device__ void StartProducts(Sums& sums, int part, bool adds) {
    Format::template StartProducts<kWidth>(sums, WeightsOf(stage()), part,
                                           TokenMatrix(), adds);
  }

  // For a format whose sums are promoted: adds a whole stage, and releases it.
  // The warpgroup has the tile's first 64 rows, or with a `half` of 1 the rest.
  __device__ void MultiplyAndPromote(Sums& totals, Sums& parts, int half) {
    StartProducts(parts, half, false);
    const auto scales = Format::template ReadScales<kTokens>(
        WeightsOf(stage()), tiling_.rows, half);
    ptx::WaitForProducts<0>();
    ptx::Pin(parts);
    Release(stage());
#pragma unroll
    for (int i = 0; i < kTokens / 2; ++i)
      totals[i / 4][i % 4] += parts[i / 4][i % 4] * scales.Of(i / 4, i % 4);
  }

  // For a format that decodes: all of a tile's products. Returns the last
  // stage, which it does not release.
  template <typename Reader>
  __device__ __forceinline__ int DecodeAndMultiply(const Reader& reader,
                                                   Sums& sums, int first_slice,
                                                   int slices) {
    int earlier = 0;
#pragma unroll 1
    for (int i = 0; i < slices; ++i, Advance()) {
      AwaitStage();
      reader.template StartProducts<kTokens>(
          sums, WeightsOf(stage()), (first_slice + i) * kSliceDepth,
          TokenMatrix(), i > 0, [&] { ReleaseIf(i > 0, earlier); });
      ptx::WaitForProducts<1>();
      earlier = stage();
    }
    ptx::WaitForProducts<0>();
    ptx::Pin(sums);
    return earlier;
  }

  __device__ void Release(int stage) {
    if (Format::kIsByBlock)
      return cursor_.ReleaseByEachLane(stage, tiling_.sharers > 1);
    if (tiling_.sharers == 1) return cursor_.Release(stage);
    cursor_.ReleaseToPair(stage);
  }

  __device__ void Advance() { cursor_.Advance(); }

  __device__ int stage() const { return cursor_.stage(); }

  __device__ char* TokensOf(int stage) const {
    return WeightsOf(tiling_.stages) + stage * kStrips * kStripBytes;
  }

 protected:
  __device__ char* WeightsOf(int stage) const {
    return stages_ + stage * weight_.StageBytes(tiling_.rows);
  }

  // Unlike `Release`, this compiles to no branch.
  __device__ void ReleaseIf(bool acts, int stage) {
    const int lane = threadIdx.x % 32;
    if (acts && lane == 0) ring_.empty[stage].Arrive();
    if (acts && lane == 1 && tiling_.sharers > 1)
      ring_.empty[stage].ArriveIn(rank_ ^ 1);
  }

  __device__ ptx::SharedMatrix TokenMatrix() const {
    return ptx::SharedMatrix(ptx::SharedAddress(TokensOf(stage())));
  }

  const Format& weight_;
  const Tiling tiling_;
  const int rank_;  // In the cluster.
  ProductRing& ring_;
  char* const stages_;
  RingCursor<kMostStages> cursor_;
};

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_MAIN_LOOP_CUH_
