// A block's ring in shared memory, and how its producers fill it.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_TILES_STAGES_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_TILES_STAGES_CUH_

#include "native/nvidia/product/block_scales.h"
#include "native/nvidia/product/sm90/pipeline.cuh"
#include "native/nvidia/tile/strips.cuh"

namespace infini::ops::nvidia::tiles {

using sm90::kPair;

inline constexpr int kSliceDepth = kSwizzledBytes;
static_assert(kSliceDepth == kScaleBlock);

template <typename CodeType, bool kScalesByBlock, int kTokenCount,
          int kOutputCount>
struct Shape {
  using Code = CodeType;
  using Sum = ptx::SumOf<Code>;

  static constexpr bool kIsByBlock = kScalesByBlock;
  static constexpr int kTokens = kTokenCount;
  static constexpr int kOutputs = kOutputCount;
  // A part's outputs are promoted together, and have one scale by block.
  static constexpr int kParts = CeilDiv(kOutputs, kScaleBlock);
  static constexpr int kPart = kOutputs / kParts;
  static_assert(!kIsByBlock || kPart == kScaleBlock);
  // Each of the two consumer warpgroups has 64 tokens. If those are the same,
  // they take slices in turn, and then each finishes half of the outputs.
  static constexpr bool kTakesTurns = kTokens == 64;
  static constexpr int kOwnOutputs = kTakesTurns ? kOutputs / 2 : kOutputs;
  // In the square tile, scales by block take the room of a stage.
  static constexpr int kStages =
      (192 << 10) / ((kTokens + kOutputs) * kSliceDepth) -
      (kIsByBlock && kTokens == kOutputs);
  // A warpgroup must see every phase of a barrier that it waits at.
  static_assert(!kTakesTurns || kStages % 2 == 0);
};

template <typename S>
struct Stages {
  Strips<uint8_t, S::kOutputs, kSliceDepth> weights[S::kStages];
  Strips<uint8_t, S::kTokens, kSliceDepth> tokens[S::kStages];
};

template <typename S>
struct alignas(16) SliceScales {
  float of_tokens[S::kTokens];
  float of_parts[S::kParts];
};

// A factor as TMA sees it. If a pair shares it, each loads every other stage.
struct Factor {
  Factor(const Tensor& lines, int tile_lines, bool is_shared)
      : sharers(is_shared ? kPair : 1),
        // TMA is slow to fill in rows that do not exist. Sums of the stale ones
        // in their place are never stored.
        box_lines(static_cast<int>(Min<int64_t>(Extent(lines, 0), tile_lines))),
        map(MapOfRows(lines, box_lines)) {}

  __device__ int stage_bytes() const { return box_lines * kSliceDepth; }

  __device__ bool IsLoadedHere(int stage) const {
    return sharers == 1 || stage % kPair == ptx::RankInCluster();
  }

  template <typename... Policy>
  __device__ void Load(void* to, int first_line, int slice, ptx::Barrier& full,
                       Policy... policy) const {
    const int4 at{slice * kSliceDepth, first_line, 0, 0};
    if (sharers == 1) return ptx::LoadBox(to, map, at, full, policy...);
    ptx::MulticastBox(to, map, at, full, (1 << kPair) - 1, policy...);
  }

  int sharers;
  int box_lines;
  CUtensorMap map;
};

// For one warp. Unlike TMA, `cp.async` takes scales of any strides.
template <typename S>
__device__ void CopyScales(const BlockScales& scales, TileCorner tile,
                           int slices, SliceScales<S>* stages,
                           RingCursor<S::kStages>& cursor) {
  constexpr int kOwnTokens = S::kTokens / 32;
  const int lane = threadIdx.x % 32;
  int of_tokens[kOwnTokens];
#pragma unroll
  for (int i = 0; i < kOwnTokens; ++i)
    of_tokens[i] = scales.of_tokens.OffsetOf(tile.first_token + 32 * i + lane);
  // Fewer copies gain 3% in the widest tile, and lose in the smallest.
  const bool has_runs =
      S::kParts > 1 && scales.of_tokens.HasRuns(tile.first_token, S::kTokens);
  const int of_part =
      scales.of_weight.OffsetOf(tile.first_output + lane * kScaleBlock);
#pragma unroll 1
  for (int slice = 0; slice < slices; ++slice, cursor.Advance()) {
    ptx::Barrier& full = cursor.AwaitEmpty();
    SliceScales<S>& to = stages[cursor.stage()];
    if (has_runs) {
      ptx::CopyOrClear16If(
          4 * lane < S::kTokens, ptx::SharedAddress(to.of_tokens) + 16 * lane,
          scales.of_tokens.AtOffset(tile.first_token + 4 * lane, slice),
          /*copies=*/true);
    } else {
#pragma unroll
      for (int i = 0; i < kOwnTokens; ++i)
        ptx::Copy(to.of_tokens[32 * i + lane],
                  scales.of_tokens.AtOffset(of_tokens[i], slice));
    }
    if (lane < S::kParts)
      ptx::Copy(to.of_parts[lane], scales.of_weight.AtOffset(of_part, slice));
    full.ArriveAfterCopies();
  }
}

}  // namespace infini::ops::nvidia::tiles

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_TILES_STAGES_CUH_
