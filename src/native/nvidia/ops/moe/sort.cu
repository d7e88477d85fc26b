// Sorts the routes by expert, and lists their tiles. On Hopper a cluster may do
// it, whose blocks each count a share of the routes, and read each other's
// counts. The order within an expert is left to atomics, since it changes no
// result. Bound by latency.

#include "native/cuda/device/reduce.cuh"
#include "native/cuda/launch.cuh"
#include "native/nvidia/ops/moe/kernels.h"
#include "native/nvidia/ptx/cluster.cuh"
#include "ops/moe/routing.h"

namespace infini::ops::nvidia {

namespace {

constexpr int kMostThreads = 1024;
constexpr int kMostBlocks = 8;  // The largest portable cluster.

struct SortTask {
  RouteTiles tiles;
  int routes;
  int experts;
};

// The grid is one cluster, or one block.
__device__ void SyncGrid() {
#if __CUDA_ARCH__ >= 900
  if (gridDim.x > 1) return ptx::SyncCluster();
#endif
  __syncthreads();
}

__device__ int CountIn([[maybe_unused]] int block, const int& count) {
#if __CUDA_ARCH__ >= 900
  if (gridDim.x > 1) return ptx::TwinIn(block, count);
#endif
  return count;
}

// Calls `body(route, expert)` on the block's routes that are not skipped.
template <typename Body>
__device__ void ForEachRoute(const SortTask& task, Body body) {
  constexpr int kBatch = 4;  // Of loads in flight.
  const int step = gridDim.x * blockDim.x;
  for (int first = cuda::ThreadIndex(); first < task.routes;
       first += kBatch * step) {
    int experts[kBatch];
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      const int route = first + i * step;
      experts[i] = route < task.routes ? task.tiles.ExpertOf(route) : -1;
    }
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      if (experts[i] >= 0) body(first + i * step, experts[i]);
    }
  }
}

// Of all of one expert's routes.
__device__ void ListBands(const RouteTiles& tiles, const Band& whole,
                          int count) {
  const int band_routes = Band::kMostTiles * tiles.tile_routes;
  for (int i = blockIdx.x; i < count; i += gridDim.x) {
    const int band = i / Band::kMostTiles;
    tiles.bands[whole.first_tile + i] = {
        whole.expert, whole.first + band * band_routes,
        Min(whole.routes - band * band_routes, band_routes),
        whole.first_tile + band * Band::kMostTiles};
  }
}

__global__ void __launch_bounds__(kMostThreads)
    SortKernel(const __grid_constant__ SortTask task) {
  __shared__ int counts[kMostExperts];
  __shared__ int next_places[kMostExperts];
  // Routes in the lower half, and tiles in the upper, so that one scan sums
  // both.
  __shared__ uint64_t total;
  const RouteTiles& tiles = task.tiles;
  for (int i = threadIdx.x; i < task.experts; i += blockDim.x) counts[i] = 0;
  if (threadIdx.x == 0) total = 0;
  __syncthreads();
  cuda::AwaitEarlierKernels();
  ForEachRoute(
      task, [&](int /*route*/, int expert) { atomicAdd(&counts[expert], 1); });
  SyncGrid();

  for (int first = 0; first < task.experts; first += blockDim.x) {
    const int expert = first + threadIdx.x;
    int routes = 0;
    int in_earlier_blocks = 0;
#pragma unroll
    for (int block = 0; block < kMostBlocks; ++block) {
      if (block == blockIdx.x) in_earlier_blocks = routes;
      if (block < gridDim.x && expert < task.experts)
        routes += CountIn(block, counts[expert]);
    }
    const int count = CeilDiv(routes, tiles.tile_routes);
    const uint64_t own = static_cast<uint64_t>(count) << 32 | routes;
    const uint64_t before = total;
    const uint64_t earlier = before + cuda::SumOfEarlierThreads(own);
    if (threadIdx.x == blockDim.x - 1) total = earlier + own;
    const Band whole{expert, static_cast<int>(earlier), routes,
                     static_cast<int>(earlier >> 32)};
    next_places[expert] = whole.first + in_earlier_blocks;
    ListBands(tiles, whole, count);
    __syncthreads();
  }

  ForEachRoute(task, [&](int route, int expert) {
    tiles.sorted[atomicAdd(&next_places[expert], 1)] = route;
  });
  for (int64_t i = (total >> 32) + cuda::ThreadIndex(); i < tiles.most_tiles;
       i += gridDim.x * blockDim.x)
    tiles.bands[i] = {};
  if (cuda::ThreadIndex() < 2) tiles.claims[threadIdx.x] = 0;
  SyncGrid();  // The others may still read these counts.
}

}  // namespace

RouteTiles CutIntoTiles(const Context& context, const Routes& routes,
                        const ExpertChoice& choice,
                        shared::Temporaries& temporaries) {
  static_assert(kMostExperts % kMostThreads == 0);
  const auto count = static_cast<int>(routes.count());
  const auto experts = static_cast<int>(routes.experts);
  RouteTiles tiles{RouteTable(routes), static_cast<int>(routes.choices()),
                   choice.tile_routes, count};
  if (choice.tile_routes == 1) return tiles;
  const int used = Min(count, experts);
  tiles.most_tiles = used + (count - used) / choice.tile_routes;
  const Tensor lists = temporaries.Take(
      {tiles.most_tiles * sizeof(Band) / sizeof(int32_t) + count + 2},
      DataType::kInt32);
  tiles.bands = static_cast<Band*>(lists.data());
  tiles.sorted = reinterpret_cast<int32_t*>(tiles.bands + tiles.most_tiles);
  tiles.claims = reinterpret_cast<unsigned*>(tiles.sorted + count);
  const unsigned blocks =
      choice.kernel == ExpertKernel::kHopper
          ? Min(CeilDiv(count, 2 * kMostThreads), kMostBlocks)
          : 1;
  const unsigned threads = Min(RoundUp(Max(count, experts), 32), kMostThreads);
  cuda::Launch<SortKernel>(context, {blocks, threads, 0, {&lists}, {blocks}},
                           SortTask{tiles, count, experts});
  return tiles;
}

}  // namespace infini::ops::nvidia
