// The Hopper skeleton for a batch of decodes. A cluster takes one tile, and its
// blocks split K. The weight's first slices are fetched while the kernel before
// this one still runs. Bound by memory.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_SPLIT_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_SPLIT_CUH_

#include "native/cuda/device/reduce.cuh"
#include "native/nvidia/product/sm90/reduction.cuh"

namespace infini::ops::nvidia::sm90 {

template <typename Format, typename Epilogue>
struct SplitTask {
  Operands<Format> operands;
  CUtensorMap norm_weight;
  SplitPlan plan;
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
                  ptx::CachePolicy(true)) {
    share_.width = tiling_.rows / (task.epilogue.gated() ? 2 : 1);
    share_.tokens = Min(task.operands.tokens - tile.first_token, kTokens);
    share_.split = tiling_.sharers > 1 ? 0 : rank;
    share_.tile = {tile.first_token,
                   tile.first_output + (rank - share_.split) * share_.width};
    const int slices = CeilDiv(task.depth, Pipe::kSliceDepth);
    const int each = slices / task.plan.splits;
    const int longer = slices % task.plan.splits;
    first_slice_ = share_.split * each + Min(share_.split, longer);
    slices_ = each + (share_.split < longer);
    // In pairs, which the L2 cache fetches together.
    stagger_ = 2 * ptx::ClusterIndex() % slices_;
  }

  __device__ void Run() {
    pipeline_.Initialize();
    if (IsConsumer()) {
      cuda::AwaitEarlierGrids();
      Consume();
    } else {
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
  static constexpr int kOwnTokens = kTokens / (kConsumers / 8);

  static constexpr bool kCanNorm =
      kCanFuseNorm<Input> && kTokens <= kMostNormedTokens;

  __device__ bool norms() const { return kCanNorm && task_.norms; }

  // Clusters start at different depths, or all would want the same lines of the
  // tokens at once.
  __device__ int SliceAt(int step) const {
    const int slice = step + stagger_;
    return first_slice_ + (slice < slices_ ? slice : slice - slices_);
  }

  __device__ void Produce() {
    const int extra = norms() ? kSwizzledBytes : 0;
    if (norms()) ptx::PrefetchMap(task_.norm_weight);
    const int early =
        task_.operands.is_weight_settled ? Min(tiling_.stages, slices_) : 0;
#pragma unroll 1
    for (int i = 0; i < early; ++i)
      pipeline_.LoadWeights(share_.tile, SliceAt(i), i, extra);
    cuda::AwaitEarlierGrids();
#pragma unroll 1
    for (int i = 0; i < slices_; ++i) {
      const int stage = pipeline_.stage();
      ptx::Barrier& full =
          pipeline_.Produce(share_.tile, SliceAt(i), i < early, extra);
      if (norms()) {
        ptx::LoadBox(header_.norm_weights[stage], task_.norm_weight,
                     {SliceAt(i) * Pipe::kSliceDepth, 0, 0, 0}, full,
                     ptx::CachePolicy(false));
      }
      if (i == Max(slices_ - kLead, 0)) cuda::AllowNextGrid();
    }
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

  __device__ void Consume() {
    // It replaces the stages.
    static_assert(sizeof(typename End::Shared) <= kSplitStageBytes);
    auto& shared = *reinterpret_cast<typename End::Shared*>(&header_ + 1);
    End end(task_.epilogue, task_.plan, share_, task_.operands.outputs, shared);
    const int warpgroup = UniformWarpgroup();
    const bool has_rows = warpgroup * 64 < tiling_.rows;
    typename Pipe::Sums sums;
    float squares[kOwnTokens] = {};
    int earlier = 0;
#pragma unroll 1
    for (int i = 0; i < slices_; ++i, pipeline_.Advance()) {
      pipeline_.AwaitStage();
      if constexpr (kCanNorm) {
        if (task_.norms) WeighStage(squares);
      }
      if (has_rows) pipeline_.StartProducts(sums, warpgroup, i > 0);
      if (tiling_.rows <= 64) {  // No other warpgroup would fill a pause.
        ptx::WaitForProducts<1>();
        if (i > 0) pipeline_.Release(earlier);
        earlier = pipeline_.stage();
      } else {
        ptx::WaitForProducts<0>();
        pipeline_.Release(pipeline_.stage());
      }
    }
    ptx::WaitForProducts<0>();
    Pipe::Pin(sums);
    ptx::SyncThreads<kConsumers>(kConsumerBarrier);
    if (has_rows) end.Leave(sums);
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
  int stagger_;
};

template <typename Format, typename Scheduler, typename Epilogue, int kTokens>
__global__ void __launch_bounds__(kProductThreads, 2)
    SplitKernel(const __grid_constant__ SplitTask<Format, Epilogue> task,
                const __grid_constant__ Scheduler scheduler) {
  extern __shared__ __align__(1024) char shared[];
  SplitBlock<Format, Epilogue, kTokens>(task, scheduler.At(ptx::ClusterIndex()),
                                        ptx::RankInCluster(), shared)
      .Run();
}

template <typename Format, typename Epilogue>
void LaunchSplit(const Context& context, const Factors& factors,
                 const SplitPlan& plan, const Epilogue& epilogue,
                 const Tensor& out) {
  const Tiling& tiling = plan.tiling;
  const bool norms = factors.norm_weight != nullptr;
  const SplitTask<Format, Epilogue> task{
      {context, factors, tiling},
      norms ? MapOfRows(*factors.norm_weight, 1) : CUtensorMap{},
      plan,
      norms,
      factors.eps,
      static_cast<int>(factors.depth()),
      epilogue};
  const int width = tiling.sharers * tiling.rows / (factors.gated ? 2 : 1);
  const RowScheduler scheduler{CeilDiv(task.operands.outputs, width), width};
  const size_t shared_bytes = SharedBytesFor(
      cuda::MultiprocessorCount(context), plan, cuda::LastFootprint(context));
  const unsigned cluster = plan.splits * tiling.sharers;
  const auto launch = [&](auto tokens) {
    cuda::Launch<SplitKernel<Format, RowScheduler, Epilogue, tokens>>(
        context,
        {scheduler.count() * cluster,
         kProductThreads,
         shared_bytes,
         {&out},
         {cluster}},
        task, scheduler);
  };
  switch (tiling.tokens) {
    case 32:
      return launch(std::integral_constant<int, 32>());
    case 64:
      return launch(std::integral_constant<int, 64>());
    case 96:
      return launch(std::integral_constant<int, 96>());
    default:
      return launch(std::integral_constant<int, 128>());
  }
}

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_SPLIT_CUH_
