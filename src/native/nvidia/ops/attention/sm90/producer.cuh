// The warps that feed the consumers, each at its own pace.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_PRODUCER_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_PRODUCER_CUH_

#include "native/nvidia/ops/attention/sm90/scheduler.cuh"
#include "native/nvidia/ptx/tma.cuh"

namespace infini::ops::nvidia::sm90 {

// Where the box that starts at `key` lies. Past the sequence's end, nowhere.
__device__ inline int4 CornerOf(const Attention& attention,
                                const RowBlock& block, int key) {
  const KeyPlace place = key < block.sequence.keys
                             ? attention.PlaceOf(block.sequence, key)
                             : KeyPlace{-1, 0};
  return {0, place.token, block.kv_head, place.outer};
}

// While the kernel before this one ends, brings the first keys to the L2 cache.
// The indices may still be stale, which costs only a useless prefetch.
template <typename S>
__device__ void PrefetchFirstKeys(const Attention& attention,
                                  const Plan& plan) {
  ShareKeys<S>(attention, plan, [&](const Tile& tile) {
    const int key = tile.keys.begin + threadIdx.x % 32 * plan.box_keys;
    if (key >= Min(tile.keys.end, tile.keys.begin + S::kKeyStages * S::kKeys))
      return false;
    for (int4 corner = CornerOf(attention, tile.block, key);
         corner.x < S::kHeadSize; corner.x += kStripWidth) {
      ptx::PrefetchBox(plan.k, corner);
      ptx::PrefetchBox(plan.v, corner);
    }
    return false;
  });
}

// Hands out the block's tiles, and loads the queries of each.
template <typename S>
__device__ void ProduceTiles(const Attention& attention, const Plan& plan,
                             typename S::Shared& shared) {
  RingCursor tiles(shared.tile_ring);
  RingCursor queries(shared.query_ring);
  const bool is_leader = threadIdx.x % 32 == 0;
  const auto announce = [&](const Tile& tile) {
    ptx::Barrier& full = tiles.AwaitEmpty();
    if (is_leader) {
      shared.tiles[tiles.stage()] = tile;
      full.Arrive();
    }
    tiles.Advance();
  };
  const auto take = [&](const Tile& tile) {
    announce(tile);
    ptx::Barrier& full = queries.AwaitEmpty();
    if (is_leader) {
      const RowBlock& block = tile.block;
      full.ArriveExpecting(plan.tile_queries * attention.group() *
                           S::kHeadSize * sizeof(typename S::T));
      int4 corner{0, block.kv_head * attention.group(),
                  block.sequence.first_query + block.QueryOf(attention, 0),
                  block.sequence.batch};
      for (auto& strip : shared.queries[queries.stage()].elements) {
        ptx::LoadBox(strip, plan.q, corner, full, ptx::CachePolicy(true));
        corner.x += kStripWidth;
      }
    }
    queries.Advance();
    return true;
  };
  if (S::kIsDecode && plan.partials != nullptr) {
    ShareKeys<S>(attention, plan, take);
  } else {
    ClaimTiles(attention, plan, take);
  }
  announce({});
}

// Slots that no query sees may hold NaN, which a weight of 0 would not hide.
template <typename Values>
__device__ void ClearRowsOutside(KeyRange kept, Values& values) {
  constexpr int kChunks = Values::kStripBytes / sizeof(uint4);
  constexpr int kRowChunks = 8;
  const int lane = threadIdx.x % 32;
  for (auto& strip : values.elements) {
    auto* const chunks = reinterpret_cast<uint4*>(strip);
    for (int i = lane; i < kept.begin * kRowChunks; i += 32) chunks[i] = {};
    for (int i = kept.end * kRowChunks + lane; i < kChunks; i += 32)
      chunks[i] = {};
  }
  ptx::PublishSharedStores();
  __syncwarp();
}

// Loads the keys, or the values, of each tile. The lanes look up 32 boxes at a
// time, and each then starts the copies of its own. `value_warp` is -1 for
// keys.
template <typename S>
__device__ void ProduceVectors(const Attention& attention, const Plan& plan,
                               int value_warp, typename S::Shared& shared) {
  const bool of_values = value_warp >= 0;
  const CUtensorMap& map = of_values ? plan.v : plan.k;
  typename S::Keys* const buffers = of_values ? shared.values : shared.keys;
  RingCursor ring(of_values ? shared.value_ring : shared.key_ring);
  RingCursor tiles(shared.tile_ring);
  const uint64_t policy = ptx::CachePolicy(S::kIsDecode);
  const int lane = threadIdx.x % 32;
  uint32_t edge_values_lap = 0;
  while (true) {
    tiles.AwaitFull();
    const Tile tile = shared.tiles[tiles.stage()];
    if (tile.rows == 0) return;
    __syncwarp();
    tiles.ReleaseAndAdvance();
    const Sequence& sequence = tile.block.sequence;
    const KeyRange seen{attention.FirstSeenKey(sequence), sequence.keys};
    for (int first = tile.keys.begin; first < tile.keys.end;) {
      const int own_key = first + lane * plan.box_keys;
      int4 corner = CornerOf(attention, tile.block, own_key);
      const int end = Min(first + 32 * plan.box_keys, tile.keys.end);
      for (; first < end; first += S::kKeys, ring.Advance()) {
        if (of_values && ring.stage() % S::kValueWarps != value_warp) continue;
        ptx::Barrier& full = ring.AwaitEmpty();
        const bool clears =
            of_values && (first < seen.begin || first + S::kKeys > seen.end);
        ptx::Barrier& arrived = clears ? shared.edge_values[value_warp] : full;
        if (lane == 0) arrived.ArriveExpecting(sizeof(typename S::Keys));
        __syncwarp();
        if (InRange(own_key - first, S::kKeys)) {
          for (auto& strip : buffers[ring.stage()].elements) {
            ptx::LoadBox(strip[own_key - first], map, corner, arrived, policy);
            corner.x += kStripWidth;
          }
        }
        if (!clears) continue;
        arrived.Wait(edge_values_lap++ % 2);
        ClearRowsOutside({Clamp(seen.begin - first, 0, S::kKeys),
                          Clamp(seen.end - first, 0, S::kKeys)},
                         buffers[ring.stage()]);
        if (lane == 0) full.Arrive();
      }
    }
  }
}

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_PRODUCER_CUH_
