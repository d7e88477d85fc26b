// How a block's warps follow the tiles that its scheduler hands out.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_TILE_RING_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_TILE_RING_CUH_

#include "native/nvidia/ops/attention/tile.cuh"
#include "native/nvidia/ptx/pinned.cuh"
#include "native/nvidia/tile/ring.cuh"

namespace infini::ops::nvidia::sm90 {

// Calls `body` with each tile that is handed out.
template <typename Shared, typename Body>
__device__ void ForEachTile(Shared& shared, Body body) {
  for (RingCursor tiles(shared.tile_ring);;
       tiles.ReleaseByEachLaneAndAdvance()) {
    tiles.AwaitFull();
    const Tile& tile = shared.tiles[tiles.stage()];
    if (ptx::Uniform(tile.rows) == 0) return;
    body(tile);
  }
}

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_TILE_RING_CUH_
