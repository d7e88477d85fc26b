// The warpgroup that schedules tiles, and loads their latents.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_LATENT_LOADER_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_LATENT_LOADER_CUH_

#include "native/nvidia/ops/attention/latent/shape.cuh"
#include "native/nvidia/ops/attention/sm90/gather.cuh"
#include "native/nvidia/ops/attention/split/scheduler.cuh"

namespace infini::ops::nvidia::latent {

template <typename T>
__device__ void LoadTiles(const Attention& attention, const Sharing& sharing,
                          const CacheMaps& maps, Shared<T>& shared) {
  RingCursor tiles(shared.tile_ring);
  sm90::Gatherer<T, typename Shared<T>::Latents, kLatentStages, 4, 1> gatherer(
      attention, maps, /*of_values=*/false, /*is_read_once=*/true,
      shared.latents, shared.latent_ring);
  // Gives the copy in shared memory, which spares registers.
  const auto announce = [&](const Tile& tile) -> const Tile& {
    Tile& copy = shared.tiles[tiles.stage()];
    ptx::SyncThreads<ptx::kWarpgroupSize>(kLoaderBarrier);
    ptx::Barrier& full = tiles.AwaitEmpty();
    if (GroupThread() == 0) {
      copy = tile;
      full.Arrive();
    }
    tiles.AwaitFull();
    tiles.Advance();
    return copy;
  };

  AwaitIndices(sharing.pass);
  ShareKeys(attention, sharing, GroupThread() == 0, [&](const Tile& tile) {
    gatherer.Load(announce(tile), sharing.pass);
  });
  announce({});
}

}  // namespace infini::ops::nvidia::latent

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_LATENT_LOADER_CUH_
