// The warpgroup that scores the keys, and runs the softmax.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_LATENT_SCORER_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_LATENT_SCORER_CUH_

#include "native/nvidia/ops/attention/latent/shape.cuh"
#include "native/nvidia/ops/attention/sm90/tile_ring.cuh"
#include "native/nvidia/ops/attention/sm90/warp_rows.cuh"

namespace infini::ops::nvidia::latent {

// Of the queries: as many as its registers have room for.
inline constexpr int kHeldChannels = 192;

// Warps with no rows leave theirs as they are, since no result depends on them.
template <typename T>
__device__ void LoadQueries(const Attention& attention, const Tile& tile,
                            Shared<T>& shared) {
  ptx::SyncThreads<ptx::kWarpgroupSize>(kScorerBarrier);
  if (ptx::Uniform(tile.rows - WarpFirstRow()) > 0) {
    const int row = WarpFirstRow() + threadIdx.x % 16;
    sm90::WarpRows<typename Shared<T>::Queries, 16>(shared.queries,
                                                    WarpFirstRow())
        .Copy(tile.block.VectorOf<T>(attention, attention.q, row),
              attention.head_size);
    ptx::WaitForCopies();
    ptx::PublishSharedStores();
  }
  ptx::SyncThreads<ptx::kWarpgroupSize>(kScorerBarrier);
}

template <typename T>
__device__ void SendWeights(const Scores& weights, const float (&decays)[2],
                            Message& message) {
#pragma unroll
  for (int step = 0; step < kKeys / 16; ++step) {
    uint32_t factors[4];
    weights.NarrowInto<T>(factors, 0, step);
    message.weights[step][GroupThread()] = BitCast<uint4>(factors);
  }
  if (threadIdx.x % 4 == 0) {
    *reinterpret_cast<float2*>(message.decays[GroupThread() / 4]) = {decays[0],
                                                                     decays[1]};
  }
}

template <typename T>
__device__ void ScoreTiles(const Attention& attention, Shared<T>& shared) {
  RingCursor latents(shared.latent_ring);
  RingCursor messages(shared.message_ring);
  const float key_scale = attention.k_scales[0];
  sm90::ForEachTile(shared, [&](const Tile& tile) {
    LoadQueries(attention, tile, shared);
    HeldRows<kHeldChannels> held;
    held.Load(shared.queries, 0);
    RunningSoftmax<2> softmax;
    ptx::Barrier* unsent = nullptr;
    const int end = ptx::Uniform(tile.keys.end);
#pragma unroll 1
    for (int first = ptx::Uniform(tile.keys.begin); first < end;
         first += kKeys) {
      latents.AwaitFull();
      Scores scores;
      sm90::StartScores<T, kKeySize>(held, shared.queries, 0,
                                     shared.latents[latents.stage()], scores);
      // Only now, so that the summers' wgmma runs during this softmax.
      if (unsent != nullptr) unsent->Arrive();
      latents.Advance();
      const bool needs_mask = tile.NeedsMask(first, kKeys);
      unsent = &messages.AwaitEmpty();
      ptx::WaitForProducts<0>();
      Pin(scores);
      scores.Scale(0, key_scale);
      scores.Scale(1, key_scale);
      if (!attention.HasPlainScores())
        AdjustRows(attention, tile.block, WarpFirstRow(), first, scores);
      if (needs_mask) MaskRows(attention, tile, WarpFirstRow(), first, scores);
      softmax.Weigh(attention.ExponentScale(), scores);
      SendWeights<T>(scores, softmax.decays(),
                     shared.messages[messages.stage()]);
      messages.Advance();
    }
    unsent->Arrive();
    ptx::Barrier& full = messages.AwaitEmpty();
    for (int own = 0; own < 2; ++own) {
      shared.messages[messages.stage()].totals[own][GroupThread()] =
          softmax.TotalOf(own);
    }
    full.Arrive();
    messages.Advance();
  });
}

}  // namespace infini::ops::nvidia::latent

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_LATENT_SCORER_CUH_
