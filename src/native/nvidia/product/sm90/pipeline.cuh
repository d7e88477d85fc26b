// The main loop of the Hopper skeleton. One producer thread streams slices of K
// of both factors through a ring with TMA, and two consumer warpgroups run
// wgmma on 64 of the weight's rows each. The weight is wgmma's left factor,
// which a format may decode into registers, and the tokens are its right one,
// whose width comes in small steps.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_PIPELINE_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_PIPELINE_CUH_

#include "native/cuda/launch.cuh"
#include "native/nvidia/product/factors.h"
#include "native/nvidia/product/schedulers.h"
#include "native/nvidia/product/sm90/tiling.h"
#include "native/nvidia/ptx/cluster.cuh"
#include "native/nvidia/ptx/tma.cuh"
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

template <typename Format>
struct Operands {
  Operands(const Context& context, const Factors& factors, const Format& weight,
           const Tiling& tiling, int tile_tokens)
      : weight(weight),
        tokens(static_cast<int>(factors.tokens())),
        outputs(static_cast<int>(factors.outputs())),
        // TMA is slow to fill in rows that do not exist. Sums of the stale ones
        // in their place are never stored.
        box_tokens(tiling.sharers > 1
                       ? RoundUp(CeilDiv(tile_tokens, tiling.sharers), 8)
                       : tile_tokens),
        is_weight_settled(factors.IsWeightSettled(context)),
        input(MapOfRows(factors.input, box_tokens)) {}

  Format weight;
  int tokens;
  int outputs;
  int box_tokens;
  bool is_weight_settled;
  CUtensorMap input;
};

// One thread's place in the pipeline. The stages hold the weight's slices, and
// after all those the tokens'.
template <typename Format, int kTokens>
class Pipeline {
 public:
  using Sums = typename Format::Sum[kTokens / 8][4];
  // A slice of the tokens is so many strips of swizzled rows.
  static constexpr int kStrips = Format::StripsFor(kTokens);
  static constexpr int kStripBytes = kTokens * kSwizzledBytes;
  static constexpr int kStripDepth =
      kSwizzledBytes / sizeof(typename Format::Input);
  static constexpr int kSliceDepth = kStrips * kStripDepth;
  // Then the producer is a whole warpgroup, and gives most of its registers to
  // the consumers.
  static constexpr bool kSharesRegisters = Format::kDecodes && kTokens > 128;
  // A warp of its own copies scales by block.
  static constexpr int kScaleCopiers = Format::kIsByBlock ? 32 : 0;
  static constexpr int kThreads =
      kConsumers + (kSharesRegisters ? ptx::kWarpgroupSize : 32) +
      kScaleCopiers;

  __device__ Pipeline(const Operands<Format>& operands, const Tiling& tiling,
                      int rank, ProductRing& ring, char* stages,
                      uint64_t weight_policy)
      : operands_(operands),
        tiling_(tiling),
        rank_(rank),
        ring_(ring),
        stages_(stages),
        cursor_(ring, tiling.stages),
        weight_policy_(weight_policy) {}

  // For all the block's threads.
  __device__ void Initialize() {
    if (threadIdx.x == kConsumers) {
      operands_.weight.PrefetchMaps();
      ptx::PrefetchMap(operands_.input);
    }
    if (threadIdx.x < tiling_.stages) {
      // Warps without rows are needed only for a norm.
      const int readers = Format::kDecodes    ? tiling_.rows / 16
                          : Format::kPromotes ? RoundUp(tiling_.rows, 64) / 16
                                              : kConsumerWarps;
      ring_.Initialize(threadIdx.x, tiling_.sharers * readers,
                       1 + kScaleCopiers);
      ptx::PublishSharedStores();
    }
    tiling_.sharers > 1 ? ptx::SyncCluster() : __syncthreads();
  }

  // The producer's side.

  // Returns whether this warp has more to do.
  static __device__ bool GiveRegisters() {
    if constexpr (!kSharesRegisters) return true;
    ptx::ShrinkRegistersTo<40>();
    return __shfl_sync(~0U, threadIdx.x, 0) == kConsumers;
  }

  // Starts on a stage, whose barrier expects `extra_bytes` more. Ahead of
  // `Produce`, it may be given those of the first lap.
  __device__ void LoadWeights(TileCorner tile, int slice, int stage,
                              int extra_bytes) {
    ptx::Barrier& full = ring_.full[stage];
    full.ArriveExpecting(operands_.weight.LoadedBytes(tiling_.rows) +
                         kStrips * tiling_.sharers * operands_.box_tokens *
                             kSwizzledBytes +
                         extra_bytes);
    operands_.weight.Load(WeightsOf(stage), tile.first_output,
                          slice * kSliceDepth, full, weight_policy_);
  }

  // Returns the stage's barrier.
  __device__ ptx::Barrier& Produce(TileCorner tile, int slice,
                                   bool has_weights = false,
                                   int extra_bytes = 0) {
    ptx::Barrier& full = cursor_.AwaitEmpty();
    if (!has_weights) LoadWeights(tile, slice, stage(), extra_bytes);
    const int token = tiling_.sharers > 1 ? rank_ * operands_.box_tokens : 0;
#pragma unroll
    for (int strip = 0; strip < kStrips; ++strip) {
      char* const to =
          TokensOf(stage()) + strip * kStripBytes + token * kSwizzledBytes;
      const int4 at{slice * kSliceDepth + strip * kStripDepth,
                    tile.first_token + token, 0, 0};
      if (tiling_.sharers == 1) {
        ptx::LoadBox(to, operands_.input, at, full);
      } else {
        ptx::MulticastBox(to, operands_.input, at, full,
                          (1 << tiling_.sharers) - 1);
      }
    }
    cursor_.Advance();
    return full;
  }

  // For all the scale copiers.
  __device__ void ProduceScales(TileCorner tile, int slice) {
    ptx::Barrier& full = cursor_.AwaitEmpty();
    operands_.weight.template CopyScales<kTokens>(WeightsOf(stage()),
                                                  tiling_.rows, tile, slice);
    full.ArriveAfterCopies();
    cursor_.Advance();
  }

  // The consumers' side.

  static __device__ void TakeRegisters() {
    if constexpr (kSharesRegisters) ptx::GrowRegistersTo<232>();
  }

  __device__ void AwaitStage() { cursor_.AwaitFull(); }

  __device__ void StartProducts(Sums& sums, int warpgroup, bool adds) {
    Format::template StartProducts<kTokens>(sums, WeightsOf(stage()), warpgroup,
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
    if (Format::kIsByBlock) __syncwarp();  // All have read the scales.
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
    if (tiling_.sharers == 1) return cursor_.Release(stage);
    cursor_.ReleaseToPair(stage);
  }

  __device__ void Advance() { cursor_.Advance(); }

  __device__ int stage() const { return cursor_.stage(); }

  __device__ char* TokensOf(int stage) const {
    return WeightsOf(tiling_.stages) + stage * kStrips * kStripBytes;
  }

 private:
  __device__ char* WeightsOf(int stage) const {
    return stages_ + stage * operands_.weight.StageBytes(tiling_.rows);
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

  const Operands<Format>& operands_;
  const Tiling tiling_;
  const int rank_;  // In the cluster.
  ProductRing& ring_;
  char* const stages_;
  RingCursor<kMostStages> cursor_;
  const uint64_t weight_policy_;
};

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_PIPELINE_CUH_
