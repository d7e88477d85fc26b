// The Hopper skeleton for a batch of decodes, and for more tokens with a packed
// or an 8-bit weight. A cluster takes one tile, and its blocks split K. The
// weight's first slices are fetched while the kernel before this one still
// runs. Bound by memory, and with a packed weight by decoding.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_SPLIT_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_SPLIT_CUH_

#include "native/cuda/device/reduce.cuh"
#include "native/nvidia/product/sm90/reduction.cuh"
#include "native/nvidia/ptx/pinned.cuh"

namespace infini::ops::nvidia::sm90 {

template <typename Format, typename Epilogue>
struct SplitTask {
  Operands<Format> operands;
  CUtensorMap norm_weight;
  SplitPlan plan;
  int tile_tokens;
  bool norms;
  float eps;
  int depth;
  Epilogue epilogue;
};

struct SplitHeader {
  alignas(1024) Chunk norm_weights[kMostStages][8];
  ProductRing ring;
};
static_assert(sizeof(SplitHeader) == kSplitHeaderBytes);

template <typename Format, typename Epilogue, int kTokens>
class SplitBlock {
 public:
  using Input = typename Format::Input;
  using Task = SplitTask<Format, Epilogue>;
  using End = Reduction<typename Format::Sum, Epilogue, kTokens>;

  __device__ SplitBlock(const Task& task, TileCorner tile, int rank,
                        char* shared)
      : task_(task),
        tiling_(task.plan.tiling),
        header_(*reinterpret_cast<SplitHeader*>(shared)),
        pipeline_(task.operands, tiling_, rank, header_.ring,
                  shared + sizeof(SplitHeader),
                  // Read once, the weight should not push activations, keys
                  // and code out of the cache.
                  ptx::CachePolicy(task.operands.tokens <= kTokens)) {
    share_.width = tiling_.rows / (task.epilogue.gated() ? 2 : 1);
    share_.tokens =
        Min(task.operands.tokens - tile.first_token, task.tile_tokens);
    share_.split = tiling_.sharers > 1 ? 0 : rank;
    share_.tile = {tile.first_token,
                   tile.first_output + (rank - share_.split) * share_.width};
    const int slices = CeilDiv(task.depth, Pipe::kSliceDepth);
    const int each = slices / task.plan.splits;
    const int longer = slices % task.plan.splits;
    first_slice_ = share_.split * each + Min(share_.split, longer);
    slices_ = each + (share_.split < longer);
  }

  __device__ __forceinline__ void Run() {
    pipeline_.Initialize();
    if (IsConsumer()) {
      Pipe::TakeRegisters();
      if (threadIdx.x < kMostRows) {
        task_.epilogue.Prefetch(
            share_.tile.first_token + Min<int>(threadIdx.x, share_.tokens - 1),
            Min<int>(share_.tile.first_output + threadIdx.x,
                     task_.operands.outputs - 1));
      }
      cuda::AwaitEarlierGrids();
      Consume();
    } else {
      if (!Pipe::GiveRegisters()) return;
      if constexpr (Format::kIsByBlock) {
        if (UniformWarp() > kConsumerWarps) return ProduceScales();
      }
      if (ptx::ElectOne()) Produce();
      __syncwarp();
      if (task_.plan.splits > 1) ptx::SyncCluster();  // The reduction's.
    }
    if (task_.plan.splits * tiling_.sharers > 1) ptx::SyncClusterBeforeExit();
  }

 private:
  using Pipe = Pipeline<Format, kTokens>;
  // The next kernel starts so many slices before this one's last. Sooner, its
  // loads would compete with ours.
  static constexpr int kLead = 4;
  static constexpr int kOwnTokens = CeilDiv(kTokens, kConsumers / 8);

  // A decoder leaves no time for it.
  static constexpr bool kCanNorm =
      kCanFuseNorm<Input> && !Format::kDecodes && kTokens <= kMostNormedTokens;

  __device__ bool norms() const { return kCanNorm && task_.norms; }

  __device__ bool HasRows(int warpgroup) const {
    return warpgroup * 64 < tiling_.rows;
  }

  // Promoting, one warpgroup is too slow for many tokens. So two with the same
  // rows take the slices in turn. The stages are even, so each sees every phase
  // of its own.
  __device__ bool TakesTurns() const {
    return Format::kPromotes && kTokens >= 64 && !HasRows(1);
  }

  __device__ void Produce() {
    const int extra = norms() ? kSwizzledBytes : 0;
    if (norms()) ptx::PrefetchMap(task_.norm_weight);
    const int early =
        task_.operands.is_weight_settled ? Min(tiling_.stages, slices_) : 0;
#pragma unroll 1
    for (int i = 0; i < early; ++i)
      pipeline_.LoadWeights(share_.tile, first_slice_ + i, i, extra);
    cuda::AwaitEarlierGrids();
#pragma unroll 1
    for (int i = 0; i < slices_; ++i) {
      const int stage = pipeline_.stage();
      ptx::Barrier& full =
          pipeline_.Produce(share_.tile, first_slice_ + i, i < early, extra);
      if (norms()) {
        ptx::LoadBox(header_.norm_weights[stage], task_.norm_weight,
                     {(first_slice_ + i) * Pipe::kSliceDepth, 0, 0, 0}, full,
                     ptx::CachePolicy(false));
      }
      if (i == Max(slices_ - kLead, 0)) cuda::AllowNextGrid();
    }
  }

  __device__ void ProduceScales() {
    for (int i = threadIdx.x % 32; i < slices_; i += 32)
      task_.operands.weight.PrefetchScales(share_.tile, first_slice_ + i);
    cuda::AwaitEarlierGrids();
#pragma unroll 1
    for (int i = 0; i < slices_; ++i)
      pipeline_.ProduceScales(share_.tile, first_slice_ + i);
    ptx::WaitForCopies();
  }

  // A thread has the same chunk of tokens that lie 32 apart.
  __device__ void WeighStage(float (&squares)[kOwnTokens]) {
    const int stage = pipeline_.stage();
    // Swizzling has moved the chunks of each row, by the row's address.
    const Chunk weights =
        header_
            .norm_weights[stage][(threadIdx.x ^ threadIdx.x / 8 ^ stage) % 8];
    Chunk* const chunks =
        reinterpret_cast<Chunk*>(pipeline_.TokensOf(stage)) + threadIdx.x;
#pragma unroll
    for (int i = 0; i < kOwnTokens; ++i)
      WeighForNorm<Input>(weights, chunks[i * kConsumers], squares[i]);
    ptx::PublishSharedStores();
    ptx::SyncThreads<kConsumers>(kConsumerBarrier);
  }

  // Of the two rows that a lane decodes.
  __device__ float2 FetchRowFactors() const {
    if constexpr (Format::kDecodes) {
      const int outputs = task_.operands.outputs;
      const int own = threadIdx.x / 4 * 2;
      const bool is_partner = own >= share_.width && task_.epilogue.gated();
      const int row =
          Min(share_.tile.first_output + own - (is_partner ? share_.width : 0),
              outputs - 2) +
          (is_partner ? outputs : 0);
      const Format& weight = task_.operands.weight;
      return {weight.FactorOf(row), weight.FactorOf(row + 1)};
    }
    return {};
  }

  __device__ __forceinline__ void Multiply(int warpgroup,
                                           typename Pipe::Sums& sums,
                                           float (&squares)[kOwnTokens]) {
    int earlier = 0;
#pragma unroll 1
    for (int i = 0; i < slices_; ++i, pipeline_.Advance()) {
      pipeline_.AwaitStage();
      if constexpr (kCanNorm) {
        if (task_.norms) WeighStage(squares);
      }
      if (HasRows(warpgroup)) pipeline_.StartProducts(sums, warpgroup, i > 0);
      // With one warpgroup, no other would fill a pause.
      if (tiling_.rows <= 64) {
        ptx::WaitForProducts<1>();
        if (i > 0) pipeline_.Release(earlier);
        earlier = pipeline_.stage();
      } else {
        ptx::WaitForProducts<0>();
        pipeline_.Release(pipeline_.stage());
      }
    }
    ptx::WaitForProducts<0>();
    ptx::Pin(sums);
  }

  __device__ __forceinline__ void MultiplyAndPromote(
      int warpgroup, typename Pipe::Sums& totals) {
    typename Pipe::Sums parts{};
#pragma unroll
    for (int i = 0; i < kTokens / 2; ++i) totals[i / 4][i % 4] = 0;
    const bool takes_turns = TakesTurns();
#pragma unroll 1
    for (int i = 0; i < slices_; ++i, pipeline_.Advance()) {
      if (takes_turns ? i % 2 != warpgroup : !HasRows(warpgroup)) continue;
      pipeline_.AwaitStage();
      pipeline_.MultiplyAndPromote(totals, parts, takes_turns ? 0 : warpgroup);
    }
  }

  __device__ __forceinline__ void Consume() {
    // It replaces the stages.
    static_assert(sizeof(typename End::Shared) <=
                  SplitStageBytes(Format::BlocksAtOnce(kTokens)));
    auto& shared = *reinterpret_cast<typename End::Shared*>(&header_ + 1);
    const int warpgroup = UniformWarpgroup();
    typename Pipe::Sums sums;
    float squares[kOwnTokens] = {};
    const auto multiply = [&]() __attribute__((always_inline)) {
      if constexpr (Format::kDecodes) {
        if (!HasRows(warpgroup)) return;
        task_.operands.weight.WithReader([&](
            const auto& reader) __attribute__((always_inline)) {
          pipeline_.DecodeAndMultiply(reader, sums, first_slice_, slices_);
        });
      } else if constexpr (Format::kPromotes) {
        MultiplyAndPromote(warpgroup, sums);
      } else {
        Multiply(warpgroup, sums, squares);
      }
    };
    // Many sums leave a decoder no registers for terms that are fetched early.
    constexpr bool kFetchesEarly = !Format::kDecodes || kTokens <= 32;
    if constexpr (!kFetchesEarly) multiply();
    End end(task_.epilogue, task_.plan, share_, task_.operands.outputs, shared);
    const float2 row_factors = FetchRowFactors();
    if constexpr (kFetchesEarly) multiply();
    ptx::SyncThreads<kConsumers>(kConsumerBarrier);
    if (HasRows(warpgroup)) {
      if constexpr (Format::kDecodes) {
        end.Leave(sums, row_factors);
      } else {
        end.Leave(sums);
      }
    }
    if (TakesTurns()) {
      ptx::SyncThreads<kConsumers>(kConsumerBarrier);
      if (warpgroup == 1) end.AddToFirstRows(sums);
    }
    if (norms()) {
#pragma unroll
      for (int i = 0; i < kOwnTokens; ++i) {
        const int token = i * kConsumers / 8 + threadIdx.x / 8;
        const float total = cuda::ReduceLanes(squares[i], 8, cuda::Plus());
        if (threadIdx.x % 8 == 0) shared.squares[token] = total;
      }
    }
    end.Finish(norms(), task_.depth, task_.eps);
  }

  const Task& task_;
  const Tiling& tiling_;
  Share share_;
  SplitHeader& header_;
  Pipe pipeline_;
  int first_slice_;
  int slices_;
};

template <typename Format, typename Scheduler, typename Epilogue, int kTokens>
__global__ void __launch_bounds__(Pipeline<Format, kTokens>::kThreads,
                                  Format::BlocksAtOnce(kTokens))
    SplitKernel(const __grid_constant__ SplitTask<Format, Epilogue> task,
                const __grid_constant__ Scheduler scheduler) {
  extern __shared__ __align__(1024) char shared[];
  SplitBlock<Format, Epilogue, kTokens>(
      task, scheduler.At(ptx::ClusterIndex()), ptx::RankInCluster(),
      Format::kDecodes ? ptx::PinnedShared(shared) : shared)
      .Run();
}

template <typename Format, typename Epilogue>
void LaunchSplit(const Context& context, const Factors& factors,
                 const Format& weight, const SplitPlan& plan,
                 const Epilogue& epilogue, const Tensor& out) {
  const Tiling& tiling = plan.tiling;
  const bool norms = factors.norm_weight != nullptr;
  // The tiles share the tokens evenly, so that the last has few missing rows.
  const auto tile_tokens = static_cast<int>(
      CeilDiv(factors.tokens(), CeilDiv(factors.tokens(), tiling.tokens)));
  const SplitTask<Format, Epilogue> task{
      {context, factors, weight, tiling, tile_tokens},
      norms ? MapOfRows(*factors.norm_weight, 1) : CUtensorMap{},
      plan,
      tile_tokens,
      norms,
      factors.eps,
      static_cast<int>(factors.depth()),
      epilogue};
  const int width = tiling.sharers * tiling.rows / (factors.gated ? 2 : 1);
  const DenseScheduler scheduler(factors.tokens(), factors.outputs(),
                                 tile_tokens, width);
  const unsigned cluster = plan.splits * tiling.sharers;
  const int64_t blocks = scheduler.count() * cluster;
  const size_t shared_bytes =
      Format::BlocksAtOnce(tiling.tokens) == 1
          ? kAllSharedBytes
          : SharedBytesFor(cuda::MultiprocessorCount(context), blocks,
                           plan.weight_bytes, cuda::LastFootprint(context));
  const auto launch = [&](auto tokens) {
    cuda::Launch<SplitKernel<Format, DenseScheduler, Epilogue, tokens>>(
        context,
        {blocks,
         Pipeline<Format, tokens>::kThreads,
         shared_bytes,
         {&out},
         {cluster, /*is_cooperative=*/false, cuda::Carveout::kSharedMemory}},
        task, scheduler);
  };
  if constexpr (Format::kDecodes) {
    cuda::VisitConstant<16, 32, 64, 96, 128, 160, 192, 256>(tiling.tokens,
                                                            launch);
  } else if constexpr (Format::kIsByBlock) {
    cuda::VisitConstant<16, 32, 64, kMostTokensByBlock>(tiling.tokens, launch);
  } else if constexpr (Format::kPromotes) {
    cuda::VisitConstant<16, 32, 64, 96, 128>(tiling.tokens, launch);
  } else {
    cuda::VisitConstant<32, 64, 96, 128>(tiling.tokens, launch);
  }
}

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_SPLIT_CUH_
