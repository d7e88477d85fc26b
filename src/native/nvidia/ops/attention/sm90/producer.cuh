// The warps that feed the consumers, each at its own pace.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_PRODUCER_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_PRODUCER_CUH_

#include "native/nvidia/ops/attention/sm90/gather.cuh"
#include "native/nvidia/ops/attention/sm90/scheduler.cuh"
#include "native/nvidia/ops/attention/sm90/shape.cuh"
#include "native/nvidia/ops/attention/sm90/tile_ring.cuh"
#include "native/nvidia/ops/attention/split/scheduler.cuh"
#include "native/nvidia/ptx/tma.cuh"

namespace infini::ops::nvidia::sm90 {

// Hands out the block's tiles, and loads the queries of each.
template <typename S>
__device__ void ProduceTiles(const Attention& attention, const Plan& plan,
                             typename S::Shared& shared) {
  RingCursor tiles(shared.tile_ring);
  RingCursor queries(shared.query_ring);
  const bool is_leader = threadIdx.x % 32 == 0;
  StartOfBlock start;
  const auto announce = [&](const Tile& tile) {
    start.MeetOnce();
    ptx::Barrier& full = tiles.AwaitEmpty();
    if (is_leader) {
      shared.tiles[tiles.stage()] = tile;
      full.Arrive();
    }
    tiles.Advance();
  };
  const auto take = [&](const Tile& tile) {
    announce(tile);
    AwaitData(plan.pass);
    ptx::Barrier& full = queries.AwaitEmpty();
    if (is_leader) {
      const RowBlock& block = tile.block;
      full.ArriveExpecting(plan.tile_queries * attention.group() *
                           S::Queries::kCount * kSwizzledBytes);
      int4 corner{0, block.kv_head * attention.group(),
                  block.sequence.first_query + block.QueryOf(attention, 0),
                  block.sequence.batch};
      for (auto& strip : shared.queries[queries.stage()].elements) {
        ptx::LoadBox(strip, plan.q, corner, full, ptx::CachePolicy(true));
        corner.x += kStripWidth;
      }
    }
    queries.Advance();
    // Claiming later evens out the end, if this tile is long enough to hide it.
    constexpr int kShortKeys = S::kHeadSize > 128 ? 0 : 256;
    if ((S::kHoldsQueries || S::kQueryStages > 1) &&
        tile.keys.end - tile.keys.begin > kShortKeys)
      queries.AwaitEmpty();
  };
  if (S::kIsGeneral && plan.sharing.blocks() > 0) {
    ShareKeys(attention, plan.sharing, is_leader, take);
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

// Loads the keys, or the values, with TMA. The lanes look up a box each, and
// then start the copies of their own.
template <typename S, typename Buffer, int kStages>
__device__ void LoadVectors(const Attention& attention, const Plan& plan,
                            bool of_values, Buffer (&buffers)[kStages],
                            typename S::Shared& shared) {
  const CUtensorMap& map = of_values ? plan.cache.v : plan.cache.k;
  RingCursor ring(of_values ? shared.value_ring : shared.key_ring);
  const int lane = threadIdx.x % 32;
  const int keys_at_once = 32 * plan.cache.box_keys / S::kKeys * S::kKeys;
  uint32_t edge_values_lap = 0;
  ForEachTile(shared, [&](const Tile& tile) {
    const Sequence& sequence = tile.block.sequence;
    const KeyRange seen{attention.FirstSeenKey(sequence), sequence.keys};
    for (int first = tile.keys.begin; first < tile.keys.end;) {
      const int own_key = first + lane * plan.cache.box_keys;
      const KeyPlace place = own_key < seen.end
                                 ? attention.PlaceOf(sequence, own_key)
                                 : KeyPlace{-1, 0};
      int4 corner{0, place.token, tile.block.kv_head, place.outer};
      AwaitData(plan.pass);
      const int end = Min(first + keys_at_once, tile.keys.end);
      for (; first < end; first += S::kKeys, ring.Advance()) {
        ptx::Barrier& full = ring.AwaitEmpty();
        const bool clears =
            of_values && (first < seen.begin || first + S::kKeys > seen.end);
        ptx::Barrier& arrived = clears ? shared.edge_values : full;
        if (lane == 0) arrived.ArriveExpecting(sizeof(Buffer));
        __syncwarp();
        if (InRange(own_key - first, S::kKeys)) {
          for (auto& strip : buffers[ring.stage()].elements) {
            ptx::LoadBox(strip[own_key - first], map, corner, arrived);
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
  });
}

inline constexpr int kGatheringWarps = 2;  // For the keys, and for the values.

template <typename S>
__device__ void GatherVectors(const Attention& attention, const Plan& plan,
                              bool of_values, typename S::Shared& shared) {
  Gatherer<typename S::T, typename S::Keys, S::kKeyStages, kGatheringWarps,
           Min(S::kKeyStages - 2, 1)>
      gatherer(attention, plan.cache, of_values, /*is_read_once=*/false,
               of_values ? shared.values : shared.keys,
               of_values ? shared.value_ring : shared.key_ring);
  ForEachTile(shared,
              [&](const Tile& tile) { gatherer.Load(tile, plan.pass); });
}

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_SM90_PRODUCER_CUH_
