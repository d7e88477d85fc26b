// The Hopper skeleton for many tokens and a packed weight. Persistent pairs of
// blocks take tiles in turn, side by side, and multicast the tokens that they
// share. Results leave through shared memory and TMA, while the next tile's
// slices arrive. Bound by the L2 cache or the tensor cores.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_PERSISTENT_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_PERSISTENT_CUH_

#include "native/cuda/device/pack.cuh"
#include "native/nvidia/product/sm90/pipeline.cuh"
#include "native/nvidia/ptx/math.cuh"
#include "native/nvidia/ptx/pinned.cuh"

namespace infini::ops::nvidia::sm90 {

template <typename Format, typename Epilogue>
struct PersistentTask {
  Operands<Format> operands;
  CUtensorMap out;
  int slices;
  Epilogue epilogue;
};

// The epilogue's terms for a token must be the same for all its outputs.
template <typename Format, typename Epilogue, int kTokens>
class PersistentBlock {
 public:
  using Task = PersistentTask<Format, Epilogue>;
  using Out = typename Format::Input;
  using TokenTerms = typename Epilogue::template TokenTerms<1>;
  using OutputTerms = typename Epilogue::template OutputTerms<1>;

  static constexpr int kStageBytes =
      Format::kMostStripBytes + kTokens * kSwizzledBytes;
  static constexpr int kStages = (192 << 10) / kStageBytes;
  // A strip holds a warpgroup's 64 outputs of so many tokens.
  static constexpr int kStripTokens = 128;

  static constexpr __host__ __device__ Tiling tiling() {
    return {kTokens, kMostRows, kStages, kPair};
  }

  struct Shared {
    alignas(1024) char stages[kStages * kStageBytes];
    char strips[2][kStripTokens][kSwizzledBytes];
    TokenTerms token_terms[2][kTokens];
    ProductRing ring;
  };

  __device__ PersistentBlock(const Task& task, Shared& shared)
      : task_(task),
        shared_(shared),
        pipeline_(task.operands, tiling(), blockIdx.x % kPair, shared.ring,
                  shared.stages, ptx::CachePolicy(false)) {}

  template <typename Scheduler>
  __device__ __forceinline__ void Run(const Scheduler& scheduler) {
    pipeline_.Initialize();
    cuda::AwaitEarlierKernels();
    if (IsConsumer()) {
      Pipe::TakeRegisters();
      ConsumeAll(scheduler);
      ptx::WaitForStores();
    } else if (!Pipe::GiveRegisters()) {
      return;
    } else if (ptx::ElectOne()) {
      ForEachTile(scheduler, [&](TileCorner tile) {
        for (int slice = 0; slice < task_.slices; ++slice)
          pipeline_.Produce(tile, slice);
      });
    }
    ptx::SyncClusterBeforeExit();
  }

 private:
  using Pipe = Pipeline<Format, kTokens>;
  using Sums = typename Pipe::Sums;
  static_assert(Pipe::kStrips == 1);

  // Of one of a lane's two rows.
  struct RowTerms {
    OutputTerms outputs;
    float factor = 1;
  };

  static __device__ int Warpgroup() {
    return threadIdx.x / ptx::kWarpgroupSize;
  }
  static __device__ int Thread() { return threadIdx.x % ptx::kWarpgroupSize; }

  // Which of its warp's 16 rows a lane's first is. The other is its neighbour.
  static __device__ int OwnRow() { return threadIdx.x % 32 / 4 * 2; }

  static __device__ void SyncWarpgroup() {
    ptx::SyncThreads<ptx::kWarpgroupSize>(kConsumerBarrier + Warpgroup());
  }

  // The last tokens' tile overlaps the one before it, since TMA is slow to fill
  // in rows that do not exist.
  template <typename Scheduler, typename Body>
  __device__ __forceinline__ void ForEachTile(const Scheduler& scheduler,
                                              Body body) const {
    const int count = scheduler.count();
    const int last_start = Max(task_.operands.tokens - kTokens, 0);
    for (int i = blockIdx.x / kPair; i < count; i += gridDim.x / kPair) {
      const TileCorner tile = scheduler.At(i);
      body(TileCorner{Min(tile.first_token, last_start),
                      tile.first_output +
                          static_cast<int>(blockIdx.x % kPair) * kMostRows});
    }
  }

  template <typename Scheduler>
  __device__ __forceinline__ void ConsumeAll(const Scheduler& scheduler) {
    // With all the readers inside one loop, ptxas runs out of registers and
    // serializes wgmma.
    task_.operands.weight.WithReader([&](
        const auto& reader) __attribute__((always_inline)) {
      ForEachTile(
          scheduler, [&](TileCorner tile) __attribute__((always_inline)) {
            Consume(tile, reader);
          });
    });
  }

  template <typename Reader>
  __device__ __forceinline__ void Consume(TileCorner tile,
                                          const Reader& reader) {
    constexpr int kOwnTokens = kTokens / ptx::kWarpgroupSize;
    const Epilogue& epilogue = task_.epilogue;
    TokenTerms token_terms[kOwnTokens];
#pragma unroll
    for (int i = 0; i < kOwnTokens; ++i) {
      const int token = tile.first_token + i * ptx::kWarpgroupSize + Thread();
      token_terms[i] = epilogue.template FetchForToken<1>(
          Min(token, task_.operands.tokens - 1), 0);
    }
    RowTerms row_terms[2];
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      const int output =
          Min<int>(tile.first_output + threadIdx.x / 32 * 16 + OwnRow() + i,
                   task_.operands.outputs - 1);
      row_terms[i].outputs = epilogue.template FetchForOutputs<1>(output);
      row_terms[i].factor = task_.operands.weight.FactorOf(output);
    }
    Sums sums{};  // Left undefined, they too make ptxas serialize wgmma.
    pipeline_.Release(
        pipeline_.DecodeAndMultiply(reader, sums, 0, task_.slices));
#pragma unroll
    for (int i = 0; i < kOwnTokens; ++i)
      shared_.token_terms[Warpgroup()][i * ptx::kWarpgroupSize + Thread()] =
          token_terms[i];
#pragma unroll
    for (int first = 0; first < kTokens; first += kStripTokens) {
      if (Thread() == 0) ptx::WaitForStores();
      SyncWarpgroup();
#pragma unroll
      for (int token = 0; token < kStripTokens; token += 16)
        FillStrip(sums, row_terms, first, token);
      ptx::PublishSharedStores();
      SyncWarpgroup();
      if (Thread() == 0) StoreStrip(tile, first);
    }
  }

  // Where an output lies, among the warpgroup's, once it is swizzled.
  __device__ char* InStrip(int token, int output) const {
    return &shared_.strips[Warpgroup()][token]
                          [output * sizeof(Out) ^ token % 8 * 16];
  }

  // With the warp's 16 outputs of 16 tokens, which its fragments hold
  // transposed.
  __device__ void FillStrip(const Sums& sums, const RowTerms (&terms)[2],
                            int first, int token) {
    const int lane = threadIdx.x % 32;
    const int first_output = Thread() / 32 * 16;
    const auto token_of = [&](int i) {
      return token + i / 4 * 8 + lane % 4 * 2 + i % 2;
    };
    const auto result = [&](int i) {
      const RowTerms& row = terms[i / 2 % 2];
      return Epilogue::Apply(
          static_cast<float>(sums[(first + token) / 8 + i / 4][i % 4]) *
              row.factor,
          shared_.token_terms[Warpgroup()][first + token_of(i)], row.outputs);
    };
#pragma unroll
    for (const int i : {0, 1, 4, 5}) {
      *reinterpret_cast<uint32_t*>(
          InStrip(token_of(i), first_output + OwnRow())) =
          ptx::NarrowPair<Out>(result(i), result(i + 2));
    }
  }

  __device__ void StoreStrip(TileCorner tile, int first) const {
    ptx::StoreBox(
        shared_.strips[Warpgroup()], task_.out,
        {tile.first_output + Warpgroup() * 64, tile.first_token + first, 0, 0});
  }

  const Task& task_;
  Shared& shared_;
  Pipe pipeline_;
};

template <typename Format, typename Scheduler, typename Epilogue, int kTokens>
__global__ void __launch_bounds__(Pipeline<Format, kTokens>::kThreads, 1)
    PersistentKernel(
        const __grid_constant__ PersistentTask<Format, Epilogue> task,
        const __grid_constant__ Scheduler scheduler) {
  using Own = PersistentBlock<Format, Epilogue, kTokens>;
  extern __shared__ __align__(1024) char shared[];
  Own(task, *reinterpret_cast<typename Own::Shared*>(ptx::PinnedShared(shared)))
      .Run(scheduler);
}

// The format is made of the factors, the tiling and its `details`.
template <typename Format, int kTokens, typename Epilogue, typename... Details>
void LaunchPersistent(const Context& context, const Factors& factors,
                      const Epilogue& epilogue, const Tensor& out,
                      const Details&... details) {
  using Block = PersistentBlock<Format, Epilogue, kTokens>;
  const PersistentTask<Format, Epilogue> task{
      {context,
       factors,
       {factors, Block::tiling(), details...},
       Block::tiling(),
       static_cast<int>(Min<int64_t>(factors.tokens(), kTokens))},
      MapOfRows(out, Block::kStripTokens),
      static_cast<int>(
          CeilDiv(factors.depth(), Pipeline<Format, kTokens>::kSliceDepth)),
      epilogue};
  const DenseScheduler scheduler(factors.tokens(), factors.outputs(), kTokens,
                                 kPair * kMostRows);
  const int64_t pairs = Clamp<int64_t>(
      cuda::MultiprocessorCount(context) / kPair, 1, scheduler.count());
  cuda::Launch<PersistentKernel<Format, DenseScheduler, Epilogue, kTokens>>(
      context,
      {pairs * kPair,
       Pipeline<Format, kTokens>::kThreads,
       sizeof(typename Block::Shared),
       {&out},
       {kPair}},
      task, scheduler);
}

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_PERSISTENT_CUH_
