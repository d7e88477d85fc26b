// Merges parts on the whole GPU. Each sharer of a tile has some blocks here, so
// all have about as much to read. Bound by latency, or by the L2 cache.

#include "native/cuda/launch.cuh"
#include "native/nvidia/ops/attention/split/merge.cuh"

namespace infini::ops::nvidia {

namespace {

constexpr int kThreads = 128;

template <typename T>
__global__ void __launch_bounds__(kThreads, 4)
    MergePartsKernel(const __grid_constant__ Attention attention,
                     const __grid_constant__ Sharing sharing,
                     int blocks_for_each) {
  __shared__ UnsoundSplitRows unsound;
  __shared__ Tile tiles[2];
  const int block = blockIdx.x / blocks_for_each;
  if (threadIdx.x == 0) unsound = {};
  cuda::AllowNextGrid();
  cuda::AwaitEarlierKernels();
  if (threadIdx.x < sizeof(tiles) / sizeof(int)) {
    reinterpret_cast<int*>(tiles)[threadIdx.x] = reinterpret_cast<const int*>(
        sharing.shared_tiles + 2 * block)[threadIdx.x];
  }
  __syncthreads();

#pragma unroll 1
  for (const Tile& tile : tiles) {
    if (tile.rows == 0) continue;
    const int sharer =
        (block - tile.first_sharer) >> (__ffs(sharing.teams.size) - 1);
    const int rank = blockIdx.x + (sharer - block) * blocks_for_each;
    const int ranks = tile.sharers * blocks_for_each;
    // Neighbouring warps' quads go to different blocks.
    const int warp = threadIdx.x / 32 * ranks + rank;
    const auto merge = [&](auto element) {
      return MergeTile<T, decltype(element)>(
          attention, sharing, tile, attention.v_scales[tile.block.kv_head],
          warp * 32 + threadIdx.x % 32, ranks * kThreads, unsound);
    };
    const bool marks =
        sharing.kernel.part_size == sizeof(T) ? merge(T{}) : merge(0.0F);
    if (__syncthreads_or(marks) == 0) continue;
    if (threadIdx.x < 32) {
      VisitCache<T>(attention, [&](auto cache) {
        unsound.Redo<T, decltype(cache), LatentCoverage>(attention, tile);
      });
    }
    __syncthreads();
  }
}

}  // namespace

Tile* TakeTiles(cuda::Scratch& scratch, int count) {
  return scratch.Take<Tile>(count);
}

void MergeParts(const Context& context, const Attention& attention,
                const Sharing& sharing, cuda::WriteSet writes) {
  if (sharing.shared_tiles == nullptr) return;
  // Few leave room for the next kernel to start early.
  const int64_t rows = int64_t{attention.max_queries} * attention.group();
  const int blocks_for_each = sharing.kernel.part_steps > 0 ? 1
                              : rows > 16                   ? 4
                                                            : 2;
  const cuda::LaunchConfig config{sharing.blocks() * blocks_for_each, kThreads,
                                  0, writes};
  VisitType(HalfTypes{}, attention.dtype, [&](auto type) {
    // It always may, since it follows a kernel of the same call.
    cuda::Launch<MergePartsKernel<decltype(type)>>(
        context, config.Relaying(true), attention, sharing, blocks_for_each);
  });
}

}  // namespace infini::ops::nvidia
