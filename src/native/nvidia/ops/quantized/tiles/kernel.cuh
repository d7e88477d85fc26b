// 8-bit products of many tokens on Hopper. Persistent pairs of blocks take
// tiles in turn, and multicast the factor that they share. Unlike in the
// skeletons, the tokens are wgmma's left factor: a thread then has only two of
// them, and so two scales for each block of K. Bound by the tensor cores, or
// with small tiles by the L2 cache.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_TILES_KERNEL_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_TILES_KERNEL_CUH_

#include <climits>

#include "native/nvidia/ops/quantized/tiles/plan.h"
#include "native/nvidia/ops/quantized/tiles/results.cuh"
#include "native/nvidia/ptx/pinned.cuh"

namespace infini::ops::nvidia::tiles {

inline constexpr int kThreads = sm90::kConsumers + ptx::kWarpgroupSize;

struct Task {
  Factor tokens;
  Factor weight;
  Output output;
  BlockScales scales;
  DenseScheduler scheduler;  // Of a pair's tiles together.
  int slices;
  int last_start;  // Of a tile's tokens.
  bool is_weight_settled;
  // Whether the tiles that read a row of the weight all run at once. It should
  // then not push the tokens out of the L2 cache.
  bool is_weight_read_once;
};

template <typename S>
struct Shared {
  Stages<S> stages;
  ResultStrips strips[sm90::kConsumerWarps];
  union {
    SliceScales<S> block_scales[S::kIsByBlock ? S::kStages : 1];
    float output_scales[2][2 * ptx::kWarpgroupSize];
  };
  Ring<S::kStages> ring;
};

template <typename S>
__device__ TileCorner TileAt(const Task& task, int index) {
  const TileCorner corner = task.scheduler.At(index);
  const int rank = ptx::RankInCluster();
  const bool is_stacked = task.weight.sharers > 1;
  return {Min(corner.first_token + (is_stacked ? rank * S::kTokens : 0),
              task.last_start),
          corner.first_output + (is_stacked ? 0 : rank * S::kOutputs)};
}

// If it `awaits` the earlier kernels, it does so after finding its first tile.
template <typename S, typename Body>
__device__ __forceinline__ void ForEachTile(const Task& task, bool awaits,
                                            Body body) {
  const int count = task.scheduler.count();
#pragma unroll 1
  for (int i = ptx::ClusterIndex(); i < count; i += ptx::ClusterCount()) {
    TileCorner tile = TileAt<S>(task, i);
    ptx::Pin(tile.first_token);
    ptx::Pin(tile.first_output);
    if (awaits) cuda::AwaitEarlierKernels();
    awaits = false;
    body(tile);
  }
}

template <typename S>
__device__ __forceinline__ void Consume(const Task& task, Shared<S>& shared) {
  Products<S> products(shared.stages, shared.block_scales, shared.ring);
  Results<S> results(task.output, shared.strips,
                     shared.output_scales[threadIdx.x / ptx::kWarpgroupSize]);
  ForEachTile<S>(
      task,
      /*awaits=*/true, [&](TileCorner tile) __attribute__((always_inline)) {
        results.FetchTerms(tile);
        typename Products<S>::Sums sums{};
        products.AddUp(sums, task.slices);
        results.Finish(tile, sums);
      });
  ptx::ArriveBeforeExit();
  ptx::WaitForStores();
}

// Each factor has a thread of its own.
template <typename S, typename Load>
__device__ void Produce(const Task& task, Shared<S>& shared, bool awaits,
                        Load load) {
  RingCursor<S::kStages> cursor(shared.ring);
  ForEachTile<S>(task, awaits, [&](TileCorner tile) {
#pragma unroll 1
    for (int slice = 0; slice < task.slices; ++slice, cursor.Advance())
      load(tile, slice, cursor);
  });
}

template <typename S>
__device__ void ProduceWeights(const Task& task, Shared<S>& shared) {
  const uint64_t once = ptx::CachePolicy(true);
  const int bytes = task.tokens.stage_bytes() + task.weight.stage_bytes();
  const auto load = [&](TileCorner tile, int slice, auto& cursor) {
    ptx::Barrier& full = cursor.AwaitEmpty();
    full.ArriveExpecting(bytes);
    if (!task.weight.IsLoadedHere(cursor.stage())) return;
    void* const to = &shared.stages.weights[cursor.stage()];
    task.is_weight_read_once
        ? task.weight.Load(to, tile.first_output, slice, full, once)
        : task.weight.Load(to, tile.first_output, slice, full);
  };
  Produce(task, shared, !task.is_weight_settled, load);
}

template <typename S>
__device__ void ProduceTokens(const Task& task, Shared<S>& shared) {
  const auto load = [&](TileCorner tile, int slice, auto& cursor) {
    // The other block's stages go on without this thread, so a wait for one
    // could miss its phase.
    if (!task.tokens.IsLoadedHere(cursor.stage())) return;
    task.tokens.Load(&shared.stages.tokens[cursor.stage()], tile.first_token,
                     slice, cursor.AwaitEmpty());
  };
  Produce(task, shared, /*awaits=*/true, load);
}

template <typename S>
__device__ void ProduceScales(const Task& task, Shared<S>& shared) {
  RingCursor<S::kStages> cursor(shared.ring);
  const int first_output = TileAt<S>(task, ptx::ClusterIndex()).first_output;
  for (int slice = threadIdx.x % 32; slice < task.slices; slice += 32)
    cuda::PrefetchLine(task.scales.of_weight.At(first_output, slice));
  ForEachTile<S>(task, /*awaits=*/true, [&](TileCorner tile) {
    CopyScales<S>(task.scales, tile, task.slices, shared.block_scales, cursor);
  });
}

template <typename S>
__global__ void __launch_bounds__(kThreads, 1)
    TilesKernel(const __grid_constant__ Task task) {
  extern __shared__ __align__(1024) char memory[];
  auto& shared = *reinterpret_cast<Shared<S>*>(ptx::PinnedShared(memory));
  if (threadIdx.x == sm90::kConsumers) {
    ptx::PrefetchMap(task.weight.map);
    ptx::PrefetchMap(task.tokens.map);
    ptx::PrefetchMap(task.output.map);
  }
  if (threadIdx.x < S::kStages) {
    const int warps = sm90::kConsumerWarps / (S::kTakesTurns ? 2 : 1);
    const int lanes = S::kIsByBlock ? 32 : 1;
    shared.ring.Initialize(threadIdx.x, warps * (lanes + 1),
                           S::kIsByBlock ? 1 + 32 : 1);
    ptx::PublishSharedStores();
  }
  ptx::SyncCluster();
  const int warp = sm90::UniformWarp();
  if (warp < sm90::kConsumerWarps) {
    ptx::GrowRegistersTo<232>();
    Consume(task, shared);
  } else {
    ptx::ShrinkRegistersTo<40>();
    const int producer = warp - sm90::kConsumerWarps;
    if (producer == 0 && ptx::ElectOne()) ProduceWeights(task, shared);
    if (producer == 1 && ptx::ElectOne()) ProduceTokens(task, shared);
    if (producer == 2 && S::kIsByBlock) ProduceScales(task, shared);
    ptx::ArriveBeforeExit();
  }
  ptx::WaitForCluster();
}

template <typename S>
void Launch(const Context& context, const ScaledProblem& problem,
            const Plan& plan) {
  const Factors factors = problem.factors();
  const auto tokens = static_cast<int>(factors.tokens());
  const auto outputs = static_cast<int>(factors.outputs());
  // TMA is slow to fill in rows that do not exist, so the last tile overlaps
  // the one before it, unless both would add to the same outputs.
  const bool overlaps =
      tokens >= S::kTokens &&
      (!problem.terms.bias || problem.terms.bias->data() != problem.out.data());
  const Factor input(factors.input, S::kTokens, !plan.shares_weights);
  const Factor weight(factors.weight, S::kOutputs, plan.shares_weights);
  const Task task{
      input,
      weight,
      {MapOfRows(problem.out, kWarpTokens), Scaling(problem), tokens, outputs},
      {problem.terms, outputs},
      {tokens, outputs, S::kTokens * weight.sharers,
       S::kOutputs * input.sharers},
      static_cast<int>(CeilDiv(factors.depth(), kSliceDepth)),
      overlaps ? tokens - S::kTokens : INT_MAX,
      factors.IsWeightSettled(context),
      tokens <= DenseScheduler::kBandTokens};
  const int64_t pairs = Clamp<int64_t>(
      cuda::MultiprocessorCount(context) / kPair, 1, task.scheduler.count());
  static_assert(sizeof(Shared<S>) <= kAllSharedBytes);
  cuda::Launch<TilesKernel<S>>(
      context,
      {pairs * kPair, kThreads, sizeof(Shared<S>), {&problem.out}, {kPair}},
      task);
}

template <typename Code, bool kIsByBlock>
void Multiply(const Context& context, const ScaledProblem& problem,
              const Plan& plan) {
  if (plan.tokens == 64)
    return Launch<Shape<Code, kIsByBlock, 64, 128>>(context, problem, plan);
  if (plan.outputs == 128)
    return Launch<Shape<Code, kIsByBlock, 128, 128>>(context, problem, plan);
  if constexpr (!kIsByBlock) {
    if (plan.outputs == 192)
      return Launch<Shape<Code, false, 128, 192>>(context, problem, plan);
  }
  Launch<Shape<Code, kIsByBlock, 128, 256>>(context, problem, plan);
}

}  // namespace infini::ops::nvidia::tiles

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_QUANTIZED_TILES_KERNEL_CUH_
