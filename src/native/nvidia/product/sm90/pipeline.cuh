// The producer's side of the Hopper skeletons for dense products. One thread
// streams slices of K of both factors into the main loop's ring with TMA.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_PIPELINE_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_PIPELINE_CUH_

#include "native/cuda/launch.cuh"
#include "native/nvidia/product/factors.h"
#include "native/nvidia/product/schedulers.h"
#include "native/nvidia/product/sm90/main_loop.cuh"
#include "native/nvidia/ptx/cluster.cuh"
#include "native/nvidia/ptx/tma.cuh"

namespace infini::ops::nvidia::sm90 {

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

template <typename Format, int kTokens>
class Pipeline : public MainLoop<Format, kTokens> {
  using Loop = MainLoop<Format, kTokens>;

 public:
  using Loop::kSliceDepth, Loop::kStripBytes, Loop::kStripDepth, Loop::kStrips;
  using Loop::stage, Loop::TokensOf;

  // For the widest decoded tiles, the producer is a whole warpgroup, and gives
  // most of its registers to the consumers.
  static constexpr bool kSharesRegisters = Format::kDecodes && kTokens > 128;
  // A warp of its own copies scales by block.
  static constexpr int kScaleCopiers = Format::kIsByBlock ? 32 : 0;
  static constexpr int kThreads =
      kConsumers + (kSharesRegisters ? ptx::kWarpgroupSize : 32) +
      kScaleCopiers;

  __device__ Pipeline(const Operands<Format>& operands, const Tiling& tiling,
                      int rank, ProductRing& ring, char* stages,
                      uint64_t weight_policy)
      : Loop(operands.weight, tiling, rank, ring, stages),
        operands_(operands),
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
      const int lanes = Format::kIsByBlock ? 32 : 1;
      ring_.Initialize(threadIdx.x, readers * (lanes + tiling_.sharers - 1),
                       1 + kScaleCopiers);
      ptx::PublishSharedStores();
    }
    tiling_.sharers > 1 ? ptx::SyncCluster() : __syncthreads();
  }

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
    operands_.weight.Load(WeightsOf(stage),
                          {slice * kSliceDepth, tile.first_output}, full,
                          weight_policy_);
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

  // For the consumers.
  static __device__ void TakeRegisters() {
    if constexpr (kSharesRegisters) ptx::GrowRegistersTo<232>();
  }

 private:
  using Loop::cursor_, Loop::rank_, Loop::ring_, Loop::tiling_, Loop::WeightsOf;

  const Operands<Format>& operands_;
  const uint64_t weight_policy_;
};

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_PIPELINE_CUH_
