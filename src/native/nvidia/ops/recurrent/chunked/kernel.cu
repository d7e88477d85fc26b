// The gated delta rule in one pass over chunks of 64 tokens. A block has 64
// rows of one head's state. Two warpgroups take turns to solve chunks ahead of
// time, a third carries the state through them, and a fourth moves the data.
// Bound by the solvers' latency, and the bandwidth of shared memory.

#include "native/cuda/launch.cuh"
#include "native/nvidia/ops/recurrent/chunked/movers.cuh"
#include "native/nvidia/ops/recurrent/chunked/scanner.cuh"
#include "native/nvidia/ops/recurrent/chunked/solver.cuh"

namespace infini::ops::nvidia::chunked {

namespace {

constexpr int kThreads = (kSolvers + 2) * kGroup;

template <typename T, int kKeySize>
__device__ void Initialize(Shared<T, kKeySize>& shared) {
  const int stage = threadIdx.x;
  if (stage < kInputStages) {
    // The scanner's warps and the storing lanes; TMA and the gates' lanes.
    shared.input_ring.Initialize(stage, 4 + 32, 1 + 2 * 32);
    shared.output_ring.Initialize(stage, 1, kGroup);
  }
  if (stage < kFactorStages)
    shared.factor_ring.Initialize(stage, kGroup, kGroup);
  ptx::PublishSharedStores();
}

template <typename T, int kKeySize>
__global__ void __launch_bounds__(kThreads, 1)
    ChunkedKernel(const __grid_constant__ cuda::DeltaRule task,
                  const __grid_constant__ Maps maps) {
  extern __shared__ __align__(1024) char shared_bytes[];
  auto& shared = *reinterpret_cast<Shared<T, kKeySize>*>(shared_bytes);
  if (threadIdx.x == 32) {
    for (const CUtensorMap* map : {&maps.k, &maps.q, &maps.v})
      ptx::PrefetchMap(*map);
  }
  Initialize(shared);
  __syncthreads();
  cuda::AwaitEarlierKernels();
  const Work work(task);
  if (work.request.is_skipped) return;
  const int warpgroup = ptx::Uniform(threadIdx.x / kGroup);
  if (warpgroup == 0) {
    ptx::ShrinkRegistersTo<48>();
    MoveChunks(task, maps, work, shared);
  } else if (warpgroup <= kSolvers) {
    Solver<T, kKeySize>(task, shared, warpgroup - 1).Run(work.length);
  } else {
    ptx::GrowRegistersTo<208>();
    Scanner<T, kKeySize>(shared).Run(task, work);
  }
}

CUtensorMap MapOfTokens(const Tensor& tensor) {
  const auto dim = [&](int index, int box) {
    const auto size = static_cast<int>(tensor.size(index));
    return MapDim{size, size > 1 ? tensor.stride(index) : kUnusedDim.stride,
                  box};
  };
  return MapOf(
      tensor.data(), 2,
      {dim(3, kSwizzledBytes / 2), dim(1, kTokens), dim(2, 1), dim(0, 1)});
}

}  // namespace

void Run(const Context& context, const ChunkGatedDeltaRuleArgs& args) {
  const cuda::DeltaRule task(args);
  const Maps maps{MapOfTokens(args.q), MapOfTokens(args.k),
                  MapOfTokens(args.v)};
  VisitType(HalfTypes{}, args.q.dtype(), [&](auto type) {
    cuda::VisitConstant<64, 128>(task.key_size, [&](auto key_size) {
      using T = decltype(type);
      cuda::Launch<ChunkedKernel<T, key_size>>(
          context,
          {task.BlocksFor(kValues), kThreads, sizeof(Shared<T, key_size>),
           cuda::WritesOf(args)},
          task, maps);
    });
  });
}

}  // namespace infini::ops::nvidia::chunked
