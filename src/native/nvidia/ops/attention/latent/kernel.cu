// Absorbed MLA decode for Hopper, with one block on each SM and stream-K over
// the keys. A tile's 64 x 512 sums fill the registers of two warpgroups, so a
// third scores for them both, and a fourth loads. Up to 64 rows it is bound by
// memory, and beyond by wgmma's reads of shared memory.

#include "native/nvidia/ops/attention/latent/loader.cuh"
#include "native/nvidia/ops/attention/latent/scorer.cuh"
#include "native/nvidia/ops/attention/latent/summer.cuh"

namespace infini::ops::nvidia::latent {

namespace {

constexpr int kGroup = ptx::kWarpgroupSize;
constexpr int kThreads = (kSummers + 2) * kGroup;

template <typename T>
__device__ void InitializeBarriers(Shared<T>& shared) {
  const int stage = threadIdx.x;
  if (stage < kLatentStages)
    shared.latent_ring.Initialize(stage, 4 * kSummers, kGroup);
  if (stage < kMessageStages)
    shared.message_ring.Initialize(stage, kSummers * kGroup, kGroup);
  if (stage < kTileStages) {
    shared.tile_ring.Initialize(stage, (kSummers + 1) * kGroup, 1);
    shared.unsound_rows[stage] = {};
  }
  ptx::PublishSharedStores();
}

template <typename T>
__global__ void __launch_bounds__(kThreads, 1)
    LatentKernel(const __grid_constant__ Attention attention,
                 const __grid_constant__ Sharing sharing,
                 const __grid_constant__ CacheMaps maps) {
  extern __shared__ __align__(1024) char shared_bytes[];
  auto& shared = *reinterpret_cast<Shared<T>*>(shared_bytes);
  InitializeBarriers(shared);
  if (threadIdx.x == 32 && maps.box_keys > 0) ptx::PrefetchMap(maps.k);
  __syncthreads();
  const int warpgroup = ptx::Uniform(threadIdx.x / kGroup);
  if (warpgroup < kSummers) {
    ptx::GrowRegistersTo<176>();
    cuda::AwaitEarlierKernels();
    Summer<T>(attention, sharing, shared, warpgroup).Run();
  } else if (warpgroup == kSummers) {
    ptx::ShrinkRegistersTo<104>();
    cuda::AwaitEarlierKernels();
    ScoreTiles(attention, shared);
  } else {
    ptx::ShrinkRegistersTo<56>();
    LoadTiles(attention, sharing, maps, shared);
  }
}

}  // namespace

void Attend(const Context& context, const Attention& attention,
            const Sharing& sharing, cuda::WriteSet writes) {
  const CacheMaps maps =
      CanMapHalves(attention) ? MapsOfCache(attention, kKeys) : CacheMaps();
  VisitType(HalfTypes{}, attention.dtype, [&](auto type) {
    using T = decltype(type);
    cuda::Launch<LatentKernel<T>>(
        context, {sharing.blocks(), kThreads, sizeof(Shared<T>), writes},
        attention, sharing, maps);
  });
}

}  // namespace infini::ops::nvidia::latent
