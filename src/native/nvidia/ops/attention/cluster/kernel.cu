// Decode of few tiles, on Hopper. A cluster's warps split a tile's keys, which
// they find and prefetch while earlier kernels still run, and merge through
// distributed shared memory. More clusters join where the keys are many. Bound
// by latency, and then by memory. It does not relay: the next product's loads
// would hold up its own.

#include "native/cuda/scratch.h"
#include "native/nvidia/ops/attention/cluster/warp.cuh"
#include "native/nvidia/ptx/cluster.cuh"

namespace infini::ops::nvidia::cluster {

namespace {

// Over so few rounds, a cluster is faster alone than with a merge through
// global memory.
constexpr int kLoneRounds = 2;

template <typename Part>
struct Plan {
  Pass pass;
  Team team;
  int tiles;
  int rows;
  // For each row of each tile, if there are several clusters.
  Part* parts;
  unsigned* counters;
};

// It has no rows if its token is in no sequence.
__device__ Tile TileAt(const Attention& attention, int number, int rows) {
  if (attention.query_offsets == nullptr)
    return Tile::Of(attention, RowBlock::At(attention, number, 1, rows), rows);
  const int token = number / attention.kv_heads;
  const Sequence own =
      attention.SequenceAt(Min<int>(threadIdx.x % 32, attention.batches - 1));
  const int batch =
      __ffs(__ballot_sync(~0U, InRange(token - own.first_query, own.queries))) -
      1;
  if (batch < 0) return {};
  const Sequence sequence = attention.SequenceAt(batch);
  return Tile::Of(attention,
                  {sequence, number - token * attention.kv_heads,
                   (token - sequence.first_query) * rows},
                  rows);
}

template <typename T, int kChannels>
__global__ void __launch_bounds__(32 * kWarps, 1)
    ClusterKernel(const __grid_constant__ Attention attention,
                  const __grid_constant__ Plan<RowPart<kChannels>> plan) {
  using Part = RowPart<kChannels>;
  __shared__ Inbox<Part> inbox;
  extern __shared__ float4 shared[];
  auto* const parts = reinterpret_cast<Part(*)[kWarps]>(shared);
  const int blocks = plan.team.blocks;
  const int rank = ptx::RankInCluster();
  if (threadIdx.x == 0) inbox.Open(plan.rows, rank, blocks);
  __syncwarp();
  ptx::ArriveInCluster();

  const int cluster = ptx::ClusterIndex() / plan.tiles;
  const int number = ptx::ClusterIndex() - cluster * plan.tiles;
  AwaitIndices(plan.pass);
  const Tile tile = TileAt(attention, number, plan.rows);
  const int round_keys = blocks * kBlockKeys;
  const int rounds = CeilDiv(tile.keys.end - tile.keys.begin, round_keys);
  const int clusters =
      rounds > kLoneRounds ? Min(rounds, plan.team.clusters) : 1;
  ptx::WaitForCluster();
  if (cluster >= clusters) return;
  // The kernel must not end before the one before it.
  if (tile.rows == 0) return cuda::AwaitEarlierKernels();

  const int warp = ptx::Uniform(threadIdx.x / 32);
  const int channel = threadIdx.x % 32 * 4;
  T* const out =
      channel < kChannels && warp < tile.rows
          ? tile.block.VectorOf<T>(attention, attention.out, warp) + channel
          : nullptr;
  Warp<T, kChannels> own(attention, tile);
  own.Run(plan.pass,
          tile.keys.begin + cluster * round_keys +
              (warp * blocks + rank) * kSliceKeys,
          clusters * round_keys);
  own.Publish(parts, warp);
  __syncthreads();

  const int row = warp;
  if (row >= tile.rows) return;
  Quad quad = Merged<kWarps>(parts[row]);
  if (blocks > 1 && !inbox.Merge(quad, row, rank, blocks)) return;
  const int place = number * plan.rows + row;
  if (__builtin_expect(clusters > 1, false) &&
      !MergeClusters(quad, plan.parts + place * plan.team.clusters,
                     plan.counters + place, cluster, clusters))
    return;
  StoreRow(attention, tile, row, quad, out);
}

template <typename T, int kChannels>
void LaunchTeams(const Context& context, const Attention& attention,
                 const Pass& pass, Team team, cuda::WriteSet writes) {
  using Part = RowPart<kChannels>;
  Plan<Part> plan{pass, team, static_cast<int>(TileCount(attention)),
                  static_cast<int>(TileRows(attention))};
  cuda::Scratch scratch(context);
  if (team.clusters > 1) {
    plan.parts = scratch.Take<Part>(plan.tiles * plan.rows * team.clusters);
    plan.counters = scratch.TakeCounters(plan.tiles * plan.rows);
  }
  cuda::LaunchConfig config{plan.tiles * team.clusters * team.blocks,
                            32 * kWarps, plan.rows * kWarps * sizeof(Part),
                            writes};
  config.residency.cluster_blocks = team.blocks;
  cuda::Launch<ClusterKernel<T, kChannels>>(context, config, attention, plan);
}

}  // namespace

void Attend(const Context& context, const Attention& attention,
            const Pass& pass, Team team, cuda::WriteSet writes) {
  VisitType(HalfTypes{}, attention.dtype, [&](auto type) {
    cuda::VisitConstant<64, kWidestHead>(
        attention.head_size, [&](auto channels) {
          LaunchTeams<decltype(type), channels>(context, attention, pass, team,
                                                writes);
        });
  });
}

}  // namespace infini::ops::nvidia::cluster
