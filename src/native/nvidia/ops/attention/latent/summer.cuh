// The two warpgroups that sum the values, half of the channels each.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_LATENT_SUMMER_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_LATENT_SUMMER_CUH_

#include "native/nvidia/ops/attention/latent/shape.cuh"
#include "native/nvidia/ops/attention/sm90/store_vector.cuh"
#include "native/nvidia/ops/attention/sm90/tile_ring.cuh"

namespace infini::ops::nvidia::latent {

template <typename T>
class Summer {
 public:
  __device__ Summer(const Attention& attention, const Sharing& sharing,
                    Shared<T>& shared, int half)
      : attention_(attention),
        sharing_(sharing),
        shared_(shared),
        first_channel_(half * kChannels),
        latents_(shared.latent_ring),
        messages_(shared.message_ring) {}

  __device__ void Run() {
    sm90::ForEachTile(shared_, [&](const Tile& tile) {
      Outputs outputs;
      const int end = ptx::Uniform(tile.keys.end);
#pragma unroll 1
      for (int first = ptx::Uniform(tile.keys.begin); first < end;
           first += kKeys) {
        AddValues(outputs);
      }
      Store(tile, shared_.unsound_rows[&tile - shared_.tiles], outputs);
      __syncwarp();
    });
  }

 private:
  static constexpr int kChannels = kValueSize / kSummers;
  static constexpr int kThreads = kSummers * ptx::kWarpgroupSize;
  using Outputs = Fragments<1, kChannels>;

  __device__ void AddValues(Outputs& outputs) {
    latents_.AwaitFull();
    messages_.AwaitFull();
    const Message& message = shared_.messages[messages_.stage()];
    uint32_t weights[kKeys / 16][4];
#pragma unroll
    for (int step = 0; step < kKeys / 16; ++step) {
      const uint4 factors = message.weights[step][GroupThread()];
      memcpy(weights[step], &factors, sizeof(factors));
    }
    const float* const decays = message.decays[GroupThread() / 4];
    Decay({decays[0], decays[1]}, outputs);
    StartWeightedSums<T>(weights, shared_.latents[latents_.stage()],
                         first_channel_, true, outputs);
    messages_.ReleaseByEachLaneAndAdvance();
    ptx::WaitForProducts<0>();
    Pin(outputs);
    latents_.ReleaseAndAdvance();
  }

  // A row is sound only if both of its halves are.
  __device__ void Store(const Tile& tile, UnsoundSplitRows& unsound,
                        Outputs& outputs) {
    const bool is_part = ptx::Uniform(tile.sharers) > 1;
    RowTotal totals[2];
    bool marks = false;
    messages_.AwaitFull();
#pragma unroll
    for (int own = 0; own < 2; ++own) {
      const int row = WarpFirstRow() + outputs.RowOf(own);
      totals[own] =
          shared_.messages[messages_.stage()].totals[own][GroupThread()];
      const bool is_sound = HasSoundSums<true>(own, outputs) &&
                            (is_part || tile.IsSound(row, totals[own].log2));
      if (is_sound || row >= tile.rows) continue;
      unsound.Add(row);
      marks = true;
    }
    marks = ptx::SyncThreadsOr<kThreads>(kSummerBarrier, marks);
#pragma unroll
    for (int own = 0; own < 2; ++own) {
      if (ptx::Uniform(tile.rows - WarpFirstRow()) <= 8 * own) break;
      const int row = WarpFirstRow() + outputs.RowOf(own);
      if (unsound.Has(row)) totals[own].log2 = kNaN;
      StoreRow(tile, row, own, totals[own], outputs);
    }
    messages_.ReleaseByEachLaneAndAdvance();
    if (!__any_sync(~0U, marks)) return;
    ptx::SyncThreads<kThreads>(kSummerBarrier);
    if (ptx::Uniform(threadIdx.x) > 0) return;
    if (is_part) {
      if (GroupThread() == 0) unsound = {};  // The merge redoes them.
      return;
    }
    VisitCache<T>(attention_, [&](auto cache) {
      unsound.Redo<T, decltype(cache), LatentCoverage>(attention_, tile);
    });
  }

  // In the output, or in the block's own part.
  __device__ void StoreRow(const Tile& tile, int row, int own, RowTotal total,
                           Outputs& outputs) const {
    const bool is_part = tile.sharers > 1;
    const bool stores =
        (row < tile.rows) & (is_part | tile.IsSound(row, total.log2));
    const Part<T> part = OwnPartOf<T>(sharing_, tile, row);
    T* const vector =
        is_part ? part.outputs
                : tile.block.VectorOf<T>(attention_, attention_.out, row);
    sm90::StoreVector(
        outputs, own, total.factor * (is_part ? 1 : attention_.v_scales[0]),
        shared_.messages[messages_.stage()].exchanges[threadIdx.x / 32],
        vector + first_channel_,
        stores ? attention_.value_size - first_channel_ : 0);
    if (stores && first_channel_ == 0 && threadIdx.x % 4 == 0) {
      is_part ? void(*part.log2_total = total.log2)
              : tile.block.StoreLogSumExp(attention_, row, total.log2);
    }
    __syncwarp();
  }

  const Attention& attention_;
  const Sharing& sharing_;
  Shared<T>& shared_;
  const int first_channel_;
  RingCursor<kLatentStages> latents_;
  RingCursor<kMessageStages> messages_;
};

}  // namespace infini::ops::nvidia::latent

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_LATENT_SUMMER_CUH_
